"""Progress at three levels: a line per run, a line per model, or a live bar."""

import atexit
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from itertools import cycle
from typing import ParamSpec, TypeVar

from airflow_bollhav.bollhav_compat.model_progress import NAME_WIDTH, ModelProgress, duration
from airflow_bollhav.bollhav_compat.settings import LifecycleVariables, ProgressLevel
from airflow_bollhav.core.declaration import evolve
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.plurals import counted
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.engine.work import CURRENT_UNIT

__all__ = ["ProgressLevel", "progress_bar"]

P = ParamSpec("P")
R = TypeVar("R")
FRAME_SECONDS = 0.3
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


@dataclass
class CountedUnit:
    counts: bool = True


_ENCLOSING: ContextVar[CountedUnit | None] = ContextVar("bollhav_progress_unit", default=None)


@dataclass
class Progress:
    level: ProgressLevel
    runs: Sequence[ModelRun] = ()
    started: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        self._runs = {run.model.target.full_name: evolve(run) for run in self.runs}
        self._width = max([NAME_WIDTH, *(len(run.model.target.name) for run in self.runs)])
        self._open: dict[str, ModelProgress] = {}
        self._held: set[str] = set()
        self._finished: list[ModelProgress] = []
        self._lock = threading.RLock()
        self._closed = threading.Event()
        if self.level is ProgressLevel.BATCH:
            threading.Thread(target=self._spin, daemon=True).start()

    @contextmanager
    def model(self, run: ModelRun) -> Iterator[None]:
        """Wrap all of a model's units. Without this, its line comes after the last of them."""
        name, tally = run.model.target.full_name, self._tally(run)
        self._held.add(name)
        tally.total = len(run.intervals)
        try:
            yield
        except BaseException:
            tally.failed = True
            raise
        finally:
            self._held.discard(name)
            self._finish(name)

    @contextmanager
    def unit(self, subject: ModelRun | Model) -> Iterator[CountedUnit]:
        """Of several decorators around one unit, the innermost counts it."""
        if enclosing := _ENCLOSING.get():
            enclosing.counts = False
        name, unit, started = _model_of(subject).target.full_name, CountedUnit(), time.monotonic()
        tally, token = self._tally(subject), _ENCLOSING.set(unit)
        try:
            yield unit
        except BaseException:
            tally.failed = True
            raise
        finally:
            _ENCLOSING.reset(token)
        with self._lock:
            if unit.counts:
                tally.done += 1
                tally.seconds_in_units += time.monotonic() - started
            if tally.done == tally.total and name not in self._held and not enclosing:
                self._finish(name)

    def close(self) -> None:
        self._closed.set()
        for name, tally in list(self._open.items()):
            if tally.done or tally.failed:
                self._finish(name)
        if self.level is ProgressLevel.MINIMAL and self._finished:
            failed = sum(tally.failed for tally in self._finished)
            done = f"{counted(len(self._finished) - failed, 'model')} done"
            summary = f"✗ {done}, {failed} failed" if failed else f"✓ {done}"
            self._show(f"{summary}  {duration(time.monotonic() - self.started)}")

    def _tally(self, subject: ModelRun | Model) -> ModelProgress:
        target, started = _model_of(subject).target, time.monotonic()
        name = target.full_name
        run = subject if isinstance(subject, ModelRun) else self._runs.get(name)
        total = len(run.intervals) if run else None
        fresh = ModelProgress(target.name, total, lambda: time.monotonic() - started)
        with self._lock:
            return self._open.setdefault(name, fresh)

    def _finish(self, name: str) -> None:
        with self._lock:
            if tally := self._open.pop(name, None):
                self._finished.append(tally)
                if self.level is not ProgressLevel.MINIMAL:
                    self._show(tally.finish_line(self._width))

    def _spin(self) -> None:
        for spinner in cycle(_SPINNER):
            if self._closed.wait(FRAME_SECONDS):
                return
            with self._lock:
                if self._open:
                    self._show([*self._open.values()][-1].frame(spinner), stays=False)

    def _show(self, line: str, *, stays: bool = True) -> None:
        if self.level is ProgressLevel.BATCH and sys.stdout.isatty():
            print(f"\r\033[K{line}", end="\n" * stays, flush=True)
        else:
            print(line, flush=True)


_current: Progress | None = None


def current() -> Progress:
    """That of `@load_models` or, outside it, one that lasts until the process ends."""
    global _current
    if _current is None:
        _current = Progress(LifecycleVariables.read().PROGRESS_BAR)
        atexit.register(_current.close)
    return _current


@contextmanager
def tracking(runs: Sequence[ModelRun], level: ProgressLevel) -> Iterator[None]:
    global _current
    before, _current = _current, Progress(level, runs)
    try:
        yield
    finally:
        current().close()
        _current = before


def progress_bar(execute: Callable[P, R]) -> Callable[P, R]:
    """Count each call as one unit of the `ModelRun` or `Model` that it is given."""

    @wraps(execute)
    def tracked(*args: P.args, **keywords: P.kwargs) -> R:
        given = (each for each in (*args, *keywords.values()) if isinstance(each, ModelRun | Model))
        if (subject := next(given, None)) is None or CURRENT_UNIT.get():  # Counted already.
            return execute(*args, **keywords)
        with current().unit(subject):
            return execute(*args, **keywords)

    return tracked


def _model_of(subject: ModelRun | Model) -> Model:
    return subject.model if isinstance(subject, ModelRun) else subject
