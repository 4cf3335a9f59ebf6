"""Hours and days during which a model must not run."""

import calendar
import dataclasses
from datetime import UTC, datetime, time, tzinfo
from typing import Annotated, Self

from pydantic import BeforeValidator, Field
from pydantic.dataclasses import dataclass

from airflow_bollhav.core.declaration import CHECKED, Declaration
from airflow_bollhav.core.times import Zone

_DAY_NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def _weekday(value: object) -> object:
    name = str(value).strip().lower()[:3]
    return _DAY_NAMES.index(name) if name in _DAY_NAMES else value


Weekday = Annotated[int, Field(ge=0, le=6), BeforeValidator(_weekday)]


@dataclass(frozen=True, config=CHECKED)
class Curfew(Declaration):
    """In effect when both the day (Monday is 0) and the time match; `allowed` inverts that."""

    windows: list[tuple[time, time]] = dataclasses.field(default_factory=list)
    days: frozenset[Weekday] | None = None
    tz: Zone = UTC
    allowed: bool = False

    def blocks(self, now: datetime) -> bool:
        local = now.astimezone(self.tz)
        clock = local.time()
        on_day = self.days is None or local.weekday() in self.days
        in_window = not self.windows or any(
            start <= clock < end if start <= end else clock >= start or clock < end
            for start, end in self.windows
        )
        return (on_day and in_window) != self.allowed

    @classmethod
    def work_hours(cls, tz: tzinfo = UTC, allowed: bool = False) -> Self:
        return cls([(time(9), time(17))], None, tz, allowed)

    @classmethod
    def business_hours(cls, tz: tzinfo = UTC, allowed: bool = False) -> Self:
        return cls([(time(9), time(17))], frozenset(range(calendar.SATURDAY)), tz, allowed)

    @classmethod
    def after_work(cls, tz: tzinfo = UTC, allowed: bool = False) -> Self:
        return cls([(time(17), time(0))], None, tz, allowed)

    @classmethod
    def overnight(cls, tz: tzinfo = UTC, allowed: bool = False) -> Self:
        return cls([(time(22), time(6))], None, tz, allowed)

    @classmethod
    def weekend(cls, tz: tzinfo = UTC, allowed: bool = False) -> Self:
        return cls([], frozenset((calendar.SATURDAY, calendar.SUNDAY)), tz, allowed)
