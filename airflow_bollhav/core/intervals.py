"""Half-open spans of time, and sets of them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta, tzinfo
from itertools import pairwise

from airflow_bollhav.errors import DefinitionError

BEGINNING_OF_TIME = datetime(2, 1, 1, tzinfo=UTC)
"""Before any row, and far enough from year 1 to be spelled in any zone."""


@dataclass(frozen=True, slots=True, order=True)
class TZInterval:
    """The time from `since` up to, but not including, `until`."""

    since: datetime = field(compare=False)
    until: datetime = field(compare=False)
    # Python holds the two passes of a repeated local hour equal, so compare in UTC.
    _instants: tuple[datetime, datetime] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if self.since.tzinfo is None or self.until.tzinfo is None:
            raise DefinitionError(
                f"The interval {self.since} to {self.until} has a naive bound. Give it a tzinfo."
            )
        instants = self.since.astimezone(UTC), self.until.astimezone(UTC)
        if instants[0] >= instants[1]:
            raise DefinitionError(f"An interval's since, {self.since}, must precede {self.until}.")
        object.__setattr__(self, "_instants", instants)

    def __str__(self) -> str:
        return f"{self.since:%Y-%m-%d %H:%M} → {self.until:%Y-%m-%d %H:%M}"

    def in_zone(self, zone: tzinfo) -> "TZInterval":
        """The same interval, with its bounds spelled in `zone`."""
        return _unchecked(self.since.astimezone(zone), self.until.astimezone(zone), self._instants)


Intervals = Sequence[TZInterval | None]
"""`None` stands for all of a model that has no time."""


_set_since, _set_until, _set_instants = (
    vars(TZInterval)[name].__set__ for name in ("since", "until", "_instants")
)


def _unchecked(since: datetime, until: datetime, instants: tuple[datetime, datetime]) -> TZInterval:
    """Three times as quick as the constructor, and a plan may have a million."""
    interval = object.__new__(TZInterval)
    _set_since(interval, since)
    _set_until(interval, until)
    _set_instants(interval, instants)
    return interval


def chained(bounds: Sequence[datetime], zone: tzinfo) -> list[TZInterval]:
    """The intervals from each bound to the next, spelled in `zone`. `bounds` rise, in UTC."""
    spelled = bounds if zone is UTC else [bound.astimezone(zone) for bound in bounds]
    return list(map(_unchecked, spelled, spelled[1:], pairwise(bounds)))


def overlap(a: TZInterval, b: TZInterval) -> TZInterval | None:
    return between(max(a.since, b.since), min(a.until, b.until))


def between(since: datetime, until: datetime) -> TZInterval | None:
    return TZInterval(since, until) if since < until else None


def hull(intervals: Iterable[TZInterval | None]) -> TZInterval | None:
    """The shortest interval that holds them all."""
    timed = [interval for interval in intervals if interval]
    if not timed:
        return None
    return TZInterval(min(each.since for each in timed), max(each.until for each in timed))


def label(interval: TZInterval | None, zone: tzinfo) -> str:
    """A short name in local time. No two intervals share one."""
    if interval is None:
        return "whole"
    since, until = interval.since.astimezone(zone), interval.until.astimezone(zone)
    if since.time() == until.time() == time():
        last_day = until.date() - timedelta(days=1)
        return str(last_day) if last_day == since.date() else f"{since.date()} to {last_day}"
    return f"{spell_time(since)} to {spell_time(until)}"


def spell_time(moment: datetime) -> str:
    precision = "auto" if moment.second or moment.microsecond else "minutes"
    return moment.isoformat(" ", precision).replace("+00:00", "Z")


class Coverage:
    """A set of instants, kept as sorted UTC intervals that do not touch."""

    def __init__(self, intervals: Iterable[TZInterval] = ()) -> None:
        self._starts: list[datetime] = []
        self._ends: list[datetime] = []
        for since, until in sorted(interval._instants for interval in intervals):
            if self._ends and since <= self._ends[-1]:
                self._ends[-1] = max(self._ends[-1], until)
            else:
                self._starts.append(since)
                self._ends.append(until)

    def __iter__(self) -> Iterator[TZInterval]:
        return map(TZInterval, self._starts, self._ends)

    def __bool__(self) -> bool:
        return bool(self._starts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Coverage) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((*self._starts, *self._ends))

    def __or__(self, other: "Coverage") -> "Coverage":
        return Coverage([*self, *other])

    def __sub__(self, other: "Coverage") -> "Coverage":
        return Coverage(gap for span in self for gap in other.gaps(span))

    def __and__(self, other: "Coverage") -> "Coverage":
        return self - (self - other)

    def overlaps(self, interval: TZInterval) -> bool:
        index = bisect_right(self._ends, interval.since)
        return index < len(self._starts) and self._starts[index] < interval.until

    def covers(self, interval: TZInterval) -> bool:
        return next(self.gaps(interval), None) is None

    def gaps(self, interval: TZInterval) -> Iterator[TZInterval]:
        """The parts of `interval` that are not covered, oldest first."""
        reached, end = interval._instants
        index = bisect_right(self._ends, reached)
        while index < len(self._starts) and self._starts[index] < end:
            if reached < self._starts[index]:
                yield TZInterval(reached, self._starts[index])
            reached = self._ends[index]
            index += 1
        if reached < end:
            yield TZInterval(reached, end)
