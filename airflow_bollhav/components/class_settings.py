"""What a class body or a decorator may set, found by looking at the class, and its checks."""

import inspect
import sys
import typing
from functools import lru_cache
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from airflow_bollhav.components.annotations import resolve
from airflow_bollhav.components.fields import is_secret

MACHINERY = frozenset({"kind", "relations", "internal_fields", "asset_types", "model_config", "id"})
_ANY_TYPE = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True)


def own_annotations(cls: type) -> dict[str, Any]:
    module_names = getattr(sys.modules.get(cls.__module__), "__dict__", {})
    return {
        name: resolve(hint, module_names) for name, hint in inspect.get_annotations(cls).items()
    }


def settings_of(cls: type) -> dict[str, Any]:
    """Each public `ClassVar` and its type."""
    found = {}
    for base in reversed(cls.__mro__):
        for name, hint in inspect.get_annotations(base).items():
            public = not (name.startswith("_") or name in MACHINERY)
            origin: Any = typing.get_origin(hint)
            if public and origin is ClassVar:
                found[name] = typing.get_args(hint)[0]
    return found


def fields_of(cls: type[BaseModel]) -> dict[str, FieldInfo]:
    return {name: field for name, field in cls.model_fields.items() if name not in MACHINERY}


def check_setting(owner: str, name: str, value: object, wanted: Any) -> None:
    try:
        _adapter(wanted).validate_python([value], strict=True)
    except ValidationError:
        spelled = wanted.__name__ if type(wanted) is type else inspect.formatannotation(wanted)
        raise TypeError(f"{owner}.{name} is {value!r}. It must be of type {spelled}.") from None


def with_default(owner: str, name: str, field: FieldInfo, default: object) -> tuple[Any, Any]:
    """The annotation and the `Field` that declare `field` again, changed only in its default."""
    parts: Any = field.asdict()
    annotation = parts["annotation"]
    if parts["metadata"]:
        annotation = Annotated[annotation, *parts["metadata"]]
    try:
        [default] = TypeAdapter(list[annotation], config=_ANY_TYPE).validate_python([default])  # type: ignore[valid-type]
    except ValidationError as error:
        shown = "" if is_secret(field) else f" {default!r}"
        raise TypeError(f"{owner}.{name} has the wrong default{shown}. {reason(error)}") from None
    return annotation, Field(**parts["attributes"] | {"default": default, "default_factory": None})


def reason(error: ValidationError, index: int = 0) -> str:
    return f"{error.errors()[index]['msg'].removeprefix('Value error, ').rstrip('.')}."


@lru_cache(maxsize=256)
def _adapter(wanted: Any) -> TypeAdapter[list[Any]]:
    # In a list, because pydantic takes no config for a bare model or dataclass.
    return TypeAdapter(list[wanted], config=_ANY_TYPE)
