"""Ask a model's watch which version of its source each interval would read now."""

import inspect
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from datetime import UTC, date, datetime
from hashlib import blake2b
from typing import Any

from airflow_bollhav.core.async_calls import without_async
from airflow_bollhav.core.intervals import Coverage, Intervals, TZInterval, hull, overlap
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.templates.queries import fillings_for
from airflow_bollhav.core.templates.template import SqlTemplate
from airflow_bollhav.core.times import as_instant, read_time
from airflow_bollhav.engine.session import Session
from airflow_bollhav.errors import BollhavError, DataError
from airflow_bollhav.plan.snapshot import LastLoad

VERSION_KEY = "@source"
"""Among a receipt's digests."""
_NO_ROWS = "empty"
_LONGEST_SPELLED = 120
_MOST_PASSES = 8

SourceVersions = dict[TZInterval | None, str]
SourceChanges = dict[TZInterval | None, tuple[str | None, str]]


class SourceWatch:
    """Versions for the units of one worker, taken together before the first of them is read."""

    def __init__(self, session: Session, now: datetime) -> None:
        self._session, self._now = session, now
        self._expected: Intervals = ()
        self._versions: SourceVersions = {}

    def expect(self, intervals: Intervals) -> None:
        self._expected = intervals

    def digest(self, interval: TZInterval | None) -> dict[str, str]:
        if not self._session.model.source_watch:
            return {}
        if interval not in self._versions:
            self._take(self._expected if interval in self._expected else [interval])
        return {VERSION_KEY: self._versions[interval]}

    def _take(self, intervals: Intervals) -> None:
        """A few stretches far apart cost less one by one than with all the time between."""
        spans: Intervals = list(Coverage(filter(None, intervals))) or [None]
        for window in spans if len(spans) <= _MOST_PASSES else [hull(spans)]:
            inside = [each for each in intervals if not (each and window) or overlap(each, window)]
            self._versions |= _in_one_pass(self._session, self._now, window, inside)


def changed_sources(
    session: Session, now: datetime, loads: Mapping[TZInterval | None, LastLoad]
) -> SourceChanges:
    """The watched loads whose source has another version now: the old one, and the new."""
    back = session.model.watch_back
    watched = [
        interval
        for interval, last in loads.items()
        if not (last.waived or (interval and back and interval.until <= now - back))
    ]
    if not (watched and session.model.source_watch):
        return {}
    return {
        interval: (before, version)
        for interval, version in _in_one_pass(session, now, hull(watched), watched).items()
        if (before := loads[interval].digests.get(VERSION_KEY)) != version
    }


def version_as_read(before: str, vouched: tuple[object, ...]) -> str:
    """A change that came after the look, and was then undone, would otherwise stay unseen."""
    read = _version([vouched])
    return before if before.startswith(f"{read}, ") else read


def _in_one_pass(
    session: Session, now: datetime, window: TZInterval | None, intervals: Intervals
) -> SourceVersions:
    model, ordered = session.model, sorted(filter(None, intervals))
    with ExitStack() as stack:
        rows = list(_rows(_ask(session, now, window, ordered, stack)))
    if not model.batching:
        return dict.fromkeys(intervals, _version(rows))
    starts, parts = [each.since for each in ordered], defaultdict(list)
    for row in rows:
        at = _instant(model, row)
        if (place := bisect_right(starts, at) - 1) >= 0 and at < ordered[place].until:
            # An earlier or later time in the same interval is a change too.
            parts[place].append(row[1:] if at == starts[place] else (at, *row[1:]))
    return {interval: _version(parts[place]) for place, interval in enumerate(ordered)}


def _ask(
    session: Session,
    now: datetime,
    window: TZInterval | None,
    intervals: Intervals,
    stack: ExitStack,
) -> object:
    model, watch = session.model, session.model.source_watch

    def conn() -> object:
        stack.enter_context(session.reader_db.transaction())
        return session.reader_db.conn

    if isinstance(watch, str):
        bounds = (window.since, window.until) if window else (None, None)
        template = SqlTemplate(watch, f"The watch of {model.name}", model._templating)
        conn()
        return session.reader_db.fetch(template.render(fillings_for(model, *bounds)))
    assert watch
    offered: dict[str, Callable[[], object]] = {
        "window": lambda: window,
        "intervals": lambda: intervals,
        "conn": conn,
        "run": lambda: ModelRun(model, window, now=now, connections=session.connections),
    }
    names = inspect.signature(watch).parameters.keys()
    if names <= offered.keys():
        return without_async(watch(**{name: offered[name]() for name in names}), stack)
    return without_async(watch(window, conn()), stack)


def _rows(answer: Any) -> Iterator[tuple[Any, ...]]:
    if isinstance(answer, Mapping):
        answer = answer.items()
    elif hasattr(answer, "__arrow_c_stream__"):
        import pyarrow as pa

        answer = pa.table(answer).to_pylist()
    elif isinstance(answer, str | bytes) or not isinstance(answer, Iterable):
        answer = [] if answer is None else [answer]
    for row in answer:
        values = row.values() if isinstance(row, Mapping) else row
        yield tuple(values) if isinstance(row, Mapping | tuple | list) else (row,)


def _instant(model: Model, row: tuple[Any, ...]) -> datetime:
    when = row[0].since if row and isinstance(row[0], TZInterval) else row and row[0]
    try:
        if len(row) > 1 and isinstance(when, date | str):
            return as_instant(read_time(when), model.zone)
    except BollhavError:
        pass
    raise DataError(
        f"{model.name}: its watch gave {row!r}. Give a time or date in each interval, and then "
        "that interval's version, as in SELECT date_trunc('day', at), count(*), max(updated_at)."
    )


def _version(rows: Iterable[tuple[Any, ...]]) -> str:
    """Readable if it is short, for `why` to show."""
    text = "; ".join(sorted(", ".join(map(_spelled, row)) for row in rows)) or _NO_ROWS
    if len(text) <= _LONGEST_SPELLED:
        return text
    return blake2b(text.encode(errors="backslashreplace"), digest_size=12).hexdigest()


def _spelled(value: object) -> str:
    if isinstance(value, datetime) and value.tzinfo:  # Whatever the session's zone.
        return value.astimezone(UTC).isoformat()
    if isinstance(value, tuple | list):
        return ", ".join(map(_spelled, value))
    return (
        ", ".join(sorted(map(_spelled, value)))
        if isinstance(value, set | frozenset)
        else str(value)
    )
