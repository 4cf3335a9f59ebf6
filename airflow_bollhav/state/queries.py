"""The named statements in `sql/`, and Python values spelled as SQL for them."""

import json
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

from airflow_bollhav.core.intervals import Coverage, TZInterval
from airflow_bollhav.state.connection import SqlConnection


def query(statement: str, /, package: object = __package__, **parts: object) -> str:
    """From `package`'s `sql/`. `parts` must be SQL already: quoted names, literals or numbers."""
    return _statements(str(package))[statement].format(**parts)


@cache
def _statements(package: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for file in files(package).joinpath("sql").iterdir():
        pieces = re.split(r"^-- name: (\w+)$", file.read_text("utf-8"), flags=re.M)[1:]
        for name, text in zip(pieces[::2], pieces[1::2], strict=True):
            found[name] = re.sub(r"^--.*$", "", text, flags=re.M).strip()
    return found


def as_time(moment: datetime | None) -> str:
    return f"'{moment.isoformat()}'::timestamptz" if moment else "NULL::timestamptz"


def as_times(moments: Iterable[datetime | None]) -> str:
    listed = ",".join(moment.isoformat() if moment else "NULL" for moment in moments)
    return f"'{{{listed}}}'::timestamptz[]"


def as_span(interval: TZInterval | None) -> str:
    inside = f"[{interval.since.isoformat()},{interval.until.isoformat()})" if interval else "(,)"
    return f"'{inside}'::tstzrange"


def as_spans(intervals: Sequence[TZInterval | None]) -> str:
    timed = [each for each in intervals if each]
    merged = Coverage(timed) if len(timed) == len(intervals) else [None]
    listed = ",".join(as_span(each).split("'")[1] for each in merged)
    return f"'{{{listed}}}'::tstzmultirange"


def as_given(intervals: Sequence[TZInterval | None]) -> str:
    since = as_times(each.since if each else None for each in intervals)
    until = as_times(each.until if each else None for each in intervals)
    return f"unnest({since}, {until}) AS given (since, until)"


def as_bounds(interval: TZInterval | None) -> str:
    if interval is None:
        return "since IS NULL"
    return f"since = {as_time(interval.since)} AND until = {as_time(interval.until)}"


def as_any_bounds(intervals: Sequence[TZInterval]) -> str:
    """Even with no statistics, Postgres takes a closed range for narrow, and uses the index."""
    first, last = (as_time(end(each.since for each in intervals)) for end in (min, max))
    spans = ", ".join(map(as_span, intervals))
    return f"since BETWEEN {first} AND {last} AND tstzrange(since, until) IN ({spans})"


def as_text(database: SqlConnection, text: str | None) -> str:
    """Free text, such as an error's, with what Postgres cannot store spelled out."""
    if text is None:
        return "NULL"
    return database.literal(text.replace("\0", "\\0").encode(errors="backslashreplace").decode())


def as_json(database: SqlConnection, value: object) -> str:
    if value is None:
        return "NULL::jsonb"
    # Postgres cannot read \u escapes into a database whose encoding is SQL_ASCII.
    text = json.dumps(value, default=str, ensure_ascii=False)
    text = re.sub(r"(?<!\\)((?:\\\\)*)\\u0000", r"\1\\\\0", text)
    return f"{database.literal(text)}::jsonb"


def to_interval(since: datetime | None, until: datetime | None) -> TZInterval | None:
    return TZInterval(since.astimezone(UTC), until.astimezone(UTC)) if since and until else None


def to_coverage(rows: Iterable[tuple[datetime, ...]]) -> Coverage:
    return Coverage(TZInterval(row[0], row[1]) for row in rows)
