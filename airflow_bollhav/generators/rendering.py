"""Fill in the package's templates. The filters keep a user's text from becoming code."""

import json
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from airflow_bollhav.core.plurals import counted

MARK = "Written by `bollhav generate`, which will replace it."


def render(template: str, /, **values: object) -> str:
    """`template` is a path inside this package, without its `.jinja`."""
    return _environment().get_template(f"{template}.jinja").render(values)


def comment(text: str, sign: str = "#") -> str:
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in text.splitlines())
    return "\n".join(f"{sign} {line}".rstrip() for line in lines)


def literal(value: object) -> str:
    """A Python string, in the double quotes that formatters prefer."""
    text = str(value)
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else repr(text)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("airflow_bollhav", "generators"),
        autoescape=select_autoescape(["html.jinja"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(comment=comment, literal=literal, counted=counted)
    environment.globals["MARK"] = MARK
    return environment
