"""pydantic's `Field`, with what a form would need to ask for the value."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import AfterValidator, Field, SecretBytes, SecretStr
from pydantic.fields import FieldInfo

from airflow_bollhav.components.annotations import without_none

_FORM_KEYWORDS = ("label", "info", "section", "discriminator", "options", "provider")


def _field(widget: str, default: Any, keywords: dict[str, Any]) -> Any:
    form = {name: keywords.pop(name) for name in _FORM_KEYWORDS if name in keywords}
    form = {"widget": widget, **form, **keywords.pop("json_schema_extra", {})}
    return Field(default, json_schema_extra=form, **keywords)


def InputField(default: Any = ..., **keywords: Any) -> Any:
    """One line of text, or a number."""
    return _field("input", default, keywords)


def SecretField(default: Any = ..., **keywords: Any) -> Any:
    """A value that is masked in reprs, errors and logs."""
    if keywords.get("discriminator"):
        raise TypeError("A SecretField cannot be a discriminator: its value would name tables.")
    return _field("secret", default, keywords)


def TextField(default: Any = ..., **keywords: Any) -> Any:
    """Several lines of text."""
    return _field("text", default, keywords)


def JsonField(default: Any = ..., **keywords: Any) -> Any:
    """A list or a dict. The environment gives it as JSON."""
    return _field("json", default, keywords)


def CronField(default: Any = ..., **keywords: Any) -> Any:
    """A cron expression."""
    return _field("cron", default, keywords)


def TimezoneField(default: Any = ..., **keywords: Any) -> Any:
    """The name of a time zone."""
    return _field("timezone", default, keywords)


def FetchField(default: Any = ..., *, provider: str, **keywords: Any) -> Any:
    """A value whose choices a form would get by calling `provider`, as "relation.method"."""
    return _field("fetch", default, keywords | {"provider": provider})


def SelectField(
    default: Any = ..., *, options: Sequence[Mapping[str, Any]] = (), **keywords: Any
) -> Any:
    """One of the `options`, or a list of them. Each is `{"label": ..., "value": ...}`."""
    if not all(isinstance(option, Mapping) and "value" in option for option in options):
        raise TypeError(f"SelectField got options={options!r}. Give each a label and a value.")
    values = [option["value"] for option in options]

    def among_options(value: Any) -> Any:
        chosen = value if isinstance(value, list | tuple | set) else [value]
        if value is None or value == default or all(each in values for each in chosen):
            return value
        raise ValueError(f"Choose from {', '.join(map(repr, values))}")

    field = _field("select", default, keywords | {"options": list(options)})
    if values:
        field.metadata.append(AfterValidator(among_options))
    return field


def _form(field: FieldInfo) -> Mapping[str, Any]:
    return field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}


def is_secret(field: FieldInfo) -> bool:
    wrapped = without_none(field.annotation)[0] in (SecretStr, SecretBytes)
    return wrapped or _form(field).get("widget") == "secret"


def is_discriminator(field: FieldInfo) -> bool:
    return bool(_form(field).get("discriminator"))
