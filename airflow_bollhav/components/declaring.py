"""What happens when a component's class statement runs."""

import inspect
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, get_origin

from pydantic import BaseModel

from airflow_bollhav.components.class_settings import (
    MACHINERY,
    check_setting,
    own_annotations,
    settings_of,
    with_default,
)
from airflow_bollhav.components.names import snake_case
from airflow_bollhav.components.relations import (
    Relation,
    from_annotation,
    from_mapping,
    is_component_class,
)

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)


class ComponentType(ModelMetaclass):
    """Takes out of a class body what pydantic would mistake for fields without a type."""

    def __new__(
        mcs, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **keywords: Any
    ) -> Any:
        body = dict(namespace)
        mixed_in = {k: v for base in _mixins(bases) for k, v in vars(base).items()}
        slots = {k: v for k, v in (mixed_in | body).items() if isinstance(v, Relation)}
        assets = {k: v for k, v in (mixed_in | body).items() if _is_asset(k, v)}
        fields = {k: v for base in bases[::-1] for k, v in _fields(base).items()}
        defaults = {k: v for k, v in body.items() if k in fields and k not in assets}
        for taken in (*slots, *assets, *defaults):
            body.pop(taken, None)
        body["__taken__"] = slots, assets, {k: (fields[k], v) for k, v in defaults.items()}
        return super().__new__(mcs, name, bases, body, **keywords)

    if not TYPE_CHECKING:

        def __getattr__(cls, name):
            assets = cls.__dict__.get("__assets__", {})
            return assets[name] if name in assets else super().__getattr__(name)


def read_class_body(cls: Any) -> None:
    """Sort a new class's names into settings, relations and fields, before pydantic reads them."""
    slots, assets, defaults = cls.__taken__
    annotations = own_annotations(cls)
    _refuse_hidden_settings(cls, annotations)
    for name, (field, default) in defaults.items():
        if name not in annotations and name not in slots:
            annotations[name], default = with_default(cls.__name__, name, field, default)
        setattr(cls, name, default)

    inherited = _merged(cls, "relations")
    mixed_in = {k: v for base in _mixins(cls.__bases__) for k, v in own_annotations(base).items()}
    declared = {}
    for name, hint in (mixed_in | annotations).items():
        if name not in slots and (relation := _attribute_relation(cls, name, hint)):
            declared[name] = relation
    declared |= slots
    declared |= from_mapping(cls.__name__, vars(cls).get("relations", {}), inherited | declared)
    for name in declared:
        annotations[name] = ClassVar  # So pydantic makes no field of it, whatever a base says.
        if name in vars(cls):
            delattr(cls, name)
    cls.__annotations__ = annotations
    cls.relations = inherited | declared
    cls.__assets__ = _merged(cls, "__assets__") | assets

    cls.key = vars(cls).get("key", snake_case(cls.__name__))
    cls.name = vars(cls).get("name", cls.__name__)
    check_settings(cls, vars(cls))


def hide_mixed_in(cls: Any) -> None:
    """A base's attribute would be found before a value that is looked up on first use."""
    mixed_in = {name for base in _mixins(cls.__bases__) for name in vars(base)}
    inherited = {name for base in cls.__mro__[1:] for name in vars(base)}
    for name in mixed_in & {*cls.relations, *cls.__assets__} | inherited & {*cls.model_fields}:
        setattr(cls, name, _Nothing())


class _Nothing:
    def __get__(self, instance: object, owner: type) -> NoReturn:
        raise AttributeError


def check_settings(cls: type, values: Mapping[str, Any]) -> None:
    for name, wanted in settings_of(cls).items():
        if name in values:
            check_setting(cls.__name__, name, values[name], wanted)
    if "key" in values and (not values["key"] or {".", "*"} & set(values["key"])):
        raise TypeError(
            f"{cls.__name__}.key is {values['key']!r}. Give a name without '.' and '*', which "
            "relations use to join keys."
        )


def _attribute_relation(cls: type, name: str, hint: Any) -> Relation | None:
    relation = None if name.startswith("_") else from_annotation(name, hint)
    if relation and name in vars(cls):
        default = vars(cls)[name]
        if default is None or default == []:
            relation.optional = True
        else:
            relation._checked(default, f"{cls.__name__}.{name}")
            relation.default = lambda: default
    return relation


def _refuse_hidden_settings(cls: Any, annotations: Mapping[str, Any]) -> None:
    inherited = {name for base in cls.__bases__ for name in settings_of(base)}
    if inherited:
        inherited |= MACHINERY | ({"assets", "select"} if cls.kind == "source" else set())
    for name in inherited & annotations.keys():
        if get_origin(annotations[name]) is not ClassVar:
            raise TypeError(
                f"{cls.__name__}.{name} is a class setting or is reserved, so it cannot be a "
                "field. Give the field another name, or set the setting without an annotation."
            )


def _merged(cls: type, name: str) -> dict[str, Any]:
    return {k: v for base in cls.__mro__[:0:-1] for k, v in vars(base).get(name, {}).items()}


def _mixins(bases: tuple[type, ...]) -> list[type]:
    plain = [base for base in bases if not issubclass(base, BaseModel)]
    return [each for base in plain[::-1] for each in inspect.getmro(base)[-2::-1]]


def _fields(base: type) -> dict[str, Any]:
    return base.model_fields if issubclass(base, BaseModel) else {}


def _is_asset(name: str, value: object) -> bool:
    return is_component_class(value) and value.kind == "asset" and not name.startswith("_")
