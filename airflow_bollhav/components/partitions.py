"""Time partitions. They are cut in UTC."""

import dataclasses
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any

from dateutil.relativedelta import relativedelta
from pydantic import BeforeValidator, Field
from pydantic.dataclasses import dataclass

from airflow_bollhav.components.errors import PartitionError
from airflow_bollhav.core.batching import Batch, Contract, TimeChunking
from airflow_bollhav.core.declaration import CHECKED, Choice, Declaration
from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.model import Temporality
from airflow_bollhav.core.times import as_instant, read_time
from airflow_bollhav.errors import SettingsError


class TimeGranularity(Choice):
    HOUR = "hour"
    DAY = "day"
    MONTH = "month"
    YEAR = "year"


_CHUNKS = dict(zip(TimeGranularity, ("@hourly", "@daily", "@monthly", "@yearly"), strict=True))
_KEY_LENGTHS = dict(zip(TimeGranularity, (13, 10, 7, 4), strict=True))


def instant(value: object) -> datetime:
    """A date, a time or a partition's key as a time in UTC."""
    if isinstance(value, str | int) and re.fullmatch(r"\d{4}(-\d\d)?", key := str(value).strip()):
        value = f"{key}-01-01"[:10]
    try:
        return as_instant(read_time(value), UTC)
    except SettingsError as error:
        raise PartitionError(str(error)) from None


def _floor(value: object, granularity: TimeGranularity) -> date:
    moment = instant(value)
    if granularity is TimeGranularity.HOUR:
        return datetime.combine(moment, time(moment.hour), UTC)
    month = 1 if granularity is TimeGranularity.YEAR else moment.month
    return date(moment.year, month, moment.day if granularity is TimeGranularity.DAY else 1)


def _later(value: date, granularity: TimeGranularity, steps: int = 1) -> date:
    length: dict[str, Any] = {f"{granularity}s": steps}
    return value + relativedelta(**length)


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class TimePartitionConfig(Declaration):
    """Load by the time in `column`, from `start` on."""

    column: Annotated[str, Field(min_length=1)]
    allow_window: bool = False
    granularity: TimeGranularity = TimeGranularity.DAY
    start: Annotated[date | datetime, BeforeValidator(instant)] | None = None

    def __post_init__(self) -> None:
        if self.start:
            object.__setattr__(self, "start", _floor(self.start, self.granularity))


@dataclasses.dataclass(frozen=True, order=True, init=False)
class TimePartition:
    """The hour, day, month or year that holds `value`. An hour is a `datetime` in UTC."""

    value: date
    granularity: TimeGranularity

    def __init__(self, value: date | str, granularity: TimeGranularity = TimeGranularity.DAY):
        object.__setattr__(self, "granularity", TimeGranularity(granularity))
        object.__setattr__(self, "value", _floor(value, self.granularity))

    @property
    def key(self) -> str:
        return self.value.isoformat()[: _KEY_LENGTHS[self.granularity]]

    @property
    def bounds(self) -> tuple[date, date]:
        """Its start, and the start of the next."""
        return self.value, _later(self.value, self.granularity)

    def __str__(self) -> str:
        return self.key


@dataclasses.dataclass(frozen=True, init=False)
class TimePartitionWindow:
    """The partitions from `start` to `end`, both included."""

    start: date
    end: date
    granularity: TimeGranularity

    def __init__(
        self, start: date | str, end: date | str, granularity: TimeGranularity = TimeGranularity.DAY
    ):
        object.__setattr__(self, "granularity", TimeGranularity(granularity))
        object.__setattr__(self, "start", _floor(start, self.granularity))
        object.__setattr__(self, "end", _floor(end, self.granularity))
        if self.start > self.end:
            raise PartitionError(f"A window's start, {start}, is after its end, {end}. Swap them.")

    @property
    def bounds(self) -> tuple[date, date]:
        """Its start, and the start of the first partition after it."""
        return self.start, _later(self.end, self.granularity)

    def __len__(self) -> int:
        if self.granularity in (TimeGranularity.HOUR, TimeGranularity.DAY):
            step = timedelta(hours=1 if self.granularity is TimeGranularity.HOUR else 24)
            return (self.end - self.start) // step + 1
        months = 12 * (self.end.year - self.start.year) + self.end.month - self.start.month
        return months // (12 if self.granularity is TimeGranularity.YEAR else 1) + 1

    def __iter__(self) -> Iterator[TimePartition]:
        for index in range(len(self)):
            yield TimePartition(_later(self.start, self.granularity, index), self.granularity)

    def __str__(self) -> str:
        first, last = (TimePartition(each, self.granularity) for each in (self.start, self.end))
        return first.key if first == last else f"{first} to {last}"


When = TimePartition | TimePartitionWindow | date | str | None


def window_asked(
    name: str, config: TimePartitionConfig | None, when: When
) -> TimePartitionWindow | None:
    """The window that a caller means, if the asset called `name` can run it."""
    if config is None:
        return None
    if when is None:
        raise PartitionError(f"{name} is partitioned by {config.granularity}. Pass a partition.")
    if isinstance(when, date | str):
        when = TimePartition(when, config.granularity)
    if isinstance(when, TimePartition):
        when = TimePartitionWindow(when.value, when.value, when.granularity)
    if when.granularity is not config.granularity:
        raise PartitionError(
            f"{name} is partitioned by {config.granularity}, and {when} is by {when.granularity}. "
            f"Pass granularity=TimeGranularity.{config.granularity.name}."
        )
    if config.start and when.start < config.start:
        raise PartitionError(f"{name} starts at {config.start}, after {when}. Pass a later one.")
    if len(when) > 1 and not config.allow_window:
        raise PartitionError(
            f"{name} takes one partition at a time, and {when} has {len(when)}. Loop over the "
            "window, or set allow_window=True."
        )
    return when


def window_of(
    name: str, config: TimePartitionConfig | None, interval: TZInterval | None
) -> TimePartitionWindow | None:
    """The engine's interval as partitions. An override can have moved it off their grid."""
    if config is None or interval is None:
        return window_asked(name, config, None)
    last_moment = instant(interval.until) - timedelta.resolution
    window = TimePartitionWindow(interval.since, last_moment, config.granularity)
    if interval_of(window) != interval:
        raise PartitionError(
            f"{name} loads whole {config.granularity}s in UTC, not {interval.since} to "
            f"{interval.until}. Run it without an interval or time zone override."
        )
    return window_asked(name, config, window)


def interval_of(window: TimePartitionWindow | TimePartition | None) -> TZInterval | None:
    return None if window is None else TZInterval(*map(instant, window.bounds))


def timing(config: TimePartitionConfig | None) -> dict[str, Any]:
    """The arguments of `Model` that say the same."""
    if config is None:
        return {"temporality": Temporality.TIMELESS}
    return {
        "batching": Batch(time=TimeChunking(chunk=_CHUNKS[config.granularity])),
        "contract": Contract(begin=instant(config.start) if config.start else None),
    }
