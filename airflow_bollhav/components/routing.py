"""Sending a decorator's keywords where a class body would have put them."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

from pydantic import BaseModel

from airflow_bollhav.components.class_settings import fields_of, own_annotations, settings_of
from airflow_bollhav.components.declaring import check_settings
from airflow_bollhav.components.relations import Relation, from_mapping, is_component_class
from airflow_bollhav.core.declaration import suggest

_MADE_BY_TYPE = ("__dict__", "__weakref__", "__annotate_func__", "__annotations_cache__")


def route(owner: str, anchor: Any, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords as lines of a class body, if `anchor` declares them all."""
    accepted = sorted({*settings_of(anchor), *fields_of(anchor)})
    for name, value in keywords.items():
        if name in accepted or name == "relations":
            continue
        if name in anchor.relations or isinstance(value, Relation) or is_component_class(value):
            hint = f" Declare a relation as relations={{{name!r}: ...}}."
        elif name == "oauth" and anchor.kind == "connection":
            hint = " For oauth=, subclass OAuthConnection."
        elif name in ("assets", "select") and anchor.kind == "source":
            hint = " Pass it to the constructor."
        else:
            hint = ""
        raise TypeError(
            f"{owner}: @{anchor.kind} has no option {name!r}.{hint or suggest(name, accepted)} "
            f"It takes relations, {', '.join(accepted)}."
        )
    if not isinstance(keywords.get("relations", {}), Mapping):
        from_mapping(owner, keywords["relations"], {})
    return dict(keywords)


def stamp(cls: Any, keywords: Mapping[str, Any]) -> Any:
    """Apply the keywords to a component class: in place, unless one of its fields changes."""
    body = route(cls.__name__, cls, keywords)
    relations = from_mapping(cls.__name__, body.pop("relations", {}), cls.relations)
    if cls.model_fields.keys() & {*body, *relations}:
        return derive(cls, cls, {"key": cls.key, "name": cls.name, "relations": relations} | body)
    check_settings(cls, body)
    for name, value in body.items():
        setattr(cls, name, value)
    cls.relations = cls.relations | relations
    cls._check_class()
    return cls


def derive(original: Any, base: type, body: Mapping[str, Any]) -> Any:
    """A subclass of `base` that goes by the name and the docstring of `original`."""
    return type(base)(original.__name__, (base,), _identity(original) | dict(body))


def reparent(plain: type, anchor: type) -> Any:
    """The class again, as if it had been written to extend `anchor`."""
    if is_dataclass(plain):
        raise TypeError(f"{plain.__name__} gets its fields from pydantic. Remove @dataclass.")
    metaclass: Any = type(anchor)
    if issubclass(plain, BaseModel):
        return metaclass(plain.__name__, (anchor, plain), _identity(plain))
    body = {k: v for k, v in vars(plain).items() if k not in _MADE_BY_TYPE}
    body |= _identity(plain) | {"__annotations__": own_annotations(plain)}
    # A bare super() finds its class in a cell that all the methods share.
    for value in vars(plain).values():
        function = getattr(value, "__func__", None) or getattr(value, "fget", value)
        names = getattr(getattr(function, "__code__", None), "co_freevars", ())
        if "__class__" in names:
            body["__classcell__"] = function.__closure__[names.index("__class__")]
    mixins = [base for base in plain.__bases__ if base is not object]
    return metaclass(plain.__name__, (*mixins, anchor), body)


def _identity(original: Any) -> dict[str, Any]:
    return {name: getattr(original, name) for name in ("__module__", "__qualname__", "__doc__")}
