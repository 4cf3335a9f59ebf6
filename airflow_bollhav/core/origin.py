"""Where a declaration was made, and whether two of them are one that was made twice."""

import inspect
import os
import sys
from itertools import count
from types import FrameType, ModuleType
from typing import Protocol
from weakref import WeakKeyDictionary

# Numbered, since a module that is read anew often gets the id() of the one that it replaces.
_RUNS: WeakKeyDictionary[ModuleType, int] = WeakKeyDictionary()
_NUMBERS = count(1)


class Placed(Protocol):
    @property
    def _declared_at(self) -> str: ...
    @property
    def _module_run(self) -> int: ...


def origin() -> tuple[str, int]:
    """The caller's file and line, and which run of that file this is."""
    if (frame := _declaring_frame()) is None:
        return "", 0
    module = sys.modules.get(frame.f_globals.get("__name__", ""))
    run = _RUNS.setdefault(module, next(_NUMBERS)) if module else 0
    return f"{frame.f_code.co_filename}:{frame.f_lineno}", run


def made_again(a: Placed, b: Placed) -> bool:
    """A file that is imported under two names, as `models.a` and `src.models.a`, runs twice."""
    if a._module_run == b._module_run:
        return False
    # One of the names may lead through a link, as a DAGs folder that git-sync keeps does.
    return os.path.realpath(a._declared_at) == os.path.realpath(b._declared_at)


def _declaring_frame() -> FrameType | None:
    """The module-level one, so that two files that call one model-making function differ."""
    frame, nearest = inspect.currentframe(), None
    while frame:
        if not frame.f_globals.get("__name__", "").startswith("airflow_bollhav."):
            if frame.f_code.co_name == "<module>":
                return frame
            nearest = nearest or frame
        frame = frame.f_back
    return nearest
