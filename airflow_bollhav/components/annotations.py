"""Reading annotations where they were written, also when they are strings."""

import inspect
import typing
from collections.abc import Iterator
from types import FrameType, NoneType, UnionType
from typing import Annotated, Any, Union

_MACHINERY = ("airflow_bollhav.components", "pydantic", "abc")


def _user_frames() -> Iterator[FrameType]:
    """The frame that is declaring a component and, for a class body, those around it."""
    frame = inspect.currentframe()
    while frame and _is_machinery(frame):
        frame = frame.f_back
    while frame:
        yield frame
        in_function = frame.f_code.co_flags & inspect.CO_OPTIMIZED
        frame = None if in_function or frame.f_locals is frame.f_globals else frame.f_back


def _is_machinery(frame: FrameType) -> bool:
    module = f"{frame.f_globals.get('__name__')}."
    is_ours = module.startswith(tuple(f"{name}." for name in _MACHINERY))
    return is_ours and bool(frame.f_code.co_flags & inspect.CO_OPTIMIZED)


def resolve(annotation: Any, module_names: dict[str, Any]) -> Any:
    """The annotation with its strings evaluated, or as it is if a name is not defined yet."""
    local_names: dict[str, Any] = {}
    for frame in _user_frames():
        # A class body's own names would hide types, as a field `date` hides the class `date`.
        if frame.f_code.co_flags & inspect.CO_OPTIMIZED:
            local_names = dict(frame.f_locals)
    holder = type("Holder", (), {"__annotations__": {"it": annotation}})
    try:
        hint = typing.get_type_hints(holder, module_names, local_names, include_extras=True)["it"]
    except NameError:
        return annotation
    return hint


def without_none(annotation: Any) -> tuple[Any, bool]:
    """`X` and whether `None` is allowed, from `X`, `X | None` or either in `Annotated`."""
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        return without_none(members[0])
    if origin not in (Union, UnionType) or NoneType not in members:
        return annotation, False
    others = tuple(member for member in members if member is not NoneType)
    return without_none(Union[others])[0], True  # noqa: UP007


def members_of(annotation: Any) -> tuple[Any, ...]:
    is_union = typing.get_origin(annotation) in (Union, UnionType)
    return typing.get_args(annotation) if is_union else (annotation,)
