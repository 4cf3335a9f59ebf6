"""What a check found: as data, as JSON and in a notebook."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any

from pydantic_core import to_jsonable_python

MAX_TEXT = 200
_COLOURS = {"PASS": "#1a7f37", "WARN": "#8a6100", "FAIL": "#cf222e"}


@dataclass(frozen=True, kw_only=True)
class TestResult:
    __test__ = False  # Not one of pytest's classes.

    name: str
    passed: bool
    details: str
    severity: str = "error"
    count: int | None = None
    """How many rows offend, for the checks that judge rows."""
    rows: list[dict[str, Any]] = field(default_factory=list)
    """A few of them."""

    @property
    def rows_failed(self) -> int | None:
        return self.count

    @property
    def verdict(self) -> str:
        return "PASS" if self.passed else "WARN" if self.severity == "warn" else "FAIL"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return f"{self.verdict} {self.name}: {self.details}"

    def _repr_html_(self) -> str:
        colour = _COLOURS[self.verdict]
        return (
            f'<div style="border-left:4px solid {colour};padding:4px 10px;margin:4px 0">'
            f'<b style="background:{colour};color:#fff;padding:1px 6px">{self.verdict}</b> '
            f"<code>{escape(self.name)}</code> {escape(self.details)}{_table(self.rows)}</div>"
        )


class Results(list[TestResult]):
    def _repr_html_(self) -> str:
        return "".join(result._repr_html_() for result in self)


def storable_row(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _storable(value) for name, value in row.items()}


def storable_text(text: str, limit: int = MAX_TEXT) -> str:
    """Short, and without the NUL that Postgres cannot keep in JSON."""
    return text[:limit].replace("\0", "\\0") + ("…" if len(text) > limit else "")


def _storable(value: object) -> object:
    if isinstance(value, float) and value - value != 0:
        return str(value)  # JSON has no NaN or infinity.
    plain = to_jsonable_python(value, fallback=str, bytes_mode="hex")
    if isinstance(plain, list | dict):
        plain = json.dumps(plain, ensure_ascii=False)
    return storable_text(plain) if isinstance(plain, str) else plain


def _table(rows: list[dict[str, Any]]) -> str:
    if not rows:
        return ""
    body = "".join(_line("td", row.values()) for row in rows)
    return f"<table>{_line('th', rows[0])}{body}</table>"


def _line(tag: str, values: Iterable[object]) -> str:
    texts = ("null" if value is None else escape(str(value)) for value in values)
    return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"
