"""Which of a job's rows a rerun keeps, and which stored rows they replace."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import narwhals as nw

from airflow_bollhav.errors import DataError
from airflow_bollhav.layers.frames import distinct
from airflow_bollhav.layers.keys import APPEND
from airflow_bollhav.targets.lake import Append, ReplacePartitions

MONTHS_BACK = 3

_WEIGHTS = {"yearly": (1, 0, 0), "monthly": (100, 1, 0), "daily": (10_000, 100, 1)}


def months(first: int, last: int) -> list[int]:
    """The YYYYMM numbers from one to the other, both included."""
    start, end = (month // 100 * 12 + month % 100 - 1 for month in (first, last))
    return [index // 12 * 100 + index % 12 + 1 for index in range(start, end + 1)]


def recent_months(now: datetime) -> list[int]:
    return months((now.year - 1) * 100 + now.month, now.year * 100 + now.month)[-MONTHS_BACK - 1 :]


@dataclass(frozen=True)
class Periods:
    """The incremental column, seen as whole numbers that sort as time does."""

    subject: str
    column: str
    grain: str | None
    """`None` if the column holds numbers."""

    def of_value(self, value: Any) -> int:
        if not self.grain:
            return int(value)
        day = value if isinstance(value, date) else date.fromisoformat(str(value)[:10])
        year, month, of_day = _WEIGHTS[self.grain]
        return day.year * year + day.month * month + day.day * of_day

    def of_rows(self, frame: Any) -> nw.Expr:
        """Refuses a frame that a later run could not take apart by period."""
        schema = nw.from_native(frame).collect_schema()
        if self.column not in schema:
            raise DataError(
                f"{self.subject} is incremental, but its result has no column {self.column!r}. "
                "Return it, or set incremental_column, or set incremental: false."
            )
        kind, column = schema[self.column], nw.col(self.column)
        if self.grain and kind in (nw.Date, nw.Datetime, nw.Object):
            moment = column.cast(nw.Datetime) if kind == nw.Object else column
            parts = (moment.dt.year(), moment.dt.month(), moment.dt.day())
            weighted = zip(parts, _WEIGHTS[self.grain], strict=True)
            year, month, day = (part.cast(nw.Float64) * weight for part, weight in weighted)
            return year + month + day
        textual = kind in (nw.String, nw.Categorical)
        if not self.grain and (kind.is_numeric() or textual):
            odd = [v for v in distinct(frame, self.column) if not v.isdecimal()] if textual else []
            if not odd:
                return (column.cast(nw.String) if textual else column).cast(nw.Float64)
            kind = odd[0]
        wanted, other = ("dates", "int") if self.grain else ("numbers such as 202601", "date")
        raise DataError(
            f"{self.subject} needs {wanted} in its incremental column {self.column!r}, not "
            f"{kind!r}. Convert the column, or set incremental_type: {other}."
        )


@dataclass(frozen=True)
class Window:
    """What a run over an existing table may change."""

    periods: Periods
    partition_by: list[str]
    year_months: list[int] | None
    """What the job is told."""
    first: int | None = None
    only: list[int] | None = None
    stored: tuple[Any, ...] = ()
    adds_only: bool = False

    def kept(self, frame: Any) -> Any:
        period = self.periods.of_rows(frame)
        wanted = ~nw.col(self.periods.column).is_null()
        if self.adds_only:
            wanted &= ~period.is_in([float(self.periods.of_value(each)) for each in self.stored])
        if self.first is not None:
            wanted &= period >= self.first
        if self.only is not None:
            wanted &= period.is_in([float(each) for each in self.only])
        return nw.from_native(frame).filter(wanted).to_native()

    def change(self, kept: Any) -> Append | ReplacePartitions:
        column, period_of = self.periods.column, self.periods.of_value
        if self.adds_only:
            return Append(kept)
        if not self.periods.grain:
            return ReplacePartitions(kept, by=list(dict.fromkeys([*self.partition_by, column])))
        # A period is replaced whole, also on the days that no longer have rows.
        present = distinct(kept, column)
        touched = set(map(period_of, present))
        gone = [each for each in self.stored if period_of(each) in touched]
        return ReplacePartitions(kept, by=[column], values=list({*present, *gone}))


def calendar_window(periods: Periods, partition_by: list[str], now: datetime) -> Window:
    recent = recent_months(now)
    return Window(periods, partition_by, recent, only=recent)


def stored_window(
    periods: Periods, partition_by: list[str], now: datetime, stored: list[Any], unit: int
) -> Window:
    """The newest `unit` periods that the table holds, and any later ones."""
    if unit == APPEND or not stored:
        return Window(periods, partition_by, None, stored=tuple(stored), adds_only=True)
    newest = sorted(set(map(periods.of_value, stored)))[-unit:]
    monthly = all(100_001 <= each <= 999_912 and 1 <= each % 100 <= 12 for each in newest)
    told = months(newest[0], max(newest[-1], recent_months(now)[-1])) if monthly else None
    return Window(periods, partition_by, told, first=newest[0], stored=tuple(stored))
