"""Every landing of one model, and the plans that Airflow runs keep."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from airflow_bollhav.core.intervals import Coverage, TZInterval
from airflow_bollhav.core.receipts import Receipt
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.table_identity import TableIdentity, TableRecord
from airflow_bollhav.state import queries as sql
from airflow_bollhav.state.schema import StateSchema

_LAST_INDEX = 2**31 - 1
_RECEIPT_FIELDS = (
    "since",
    "until",
    "id",
    "plan_id",
    "attempt",
    "as_of",
    "rows",
    "seconds",
    "digests",
    "checks",
    "origin",
    "fingerprint",
)


@dataclass(frozen=True)
class StoredPlan:
    id: UUID
    now: datetime
    window: TZInterval | None
    intervals: list[TZInterval | None]
    origin: Mapping[str, Any]


class Ledger:
    def __init__(self, schema: StateSchema, full_name: str) -> None:
        self.schema = schema
        self._database = schema.database
        self._name = self._database.literal(full_name)

    def add(self, receipt: Receipt) -> None:
        self.add_all([receipt])

    def add_all(self, receipts: list[Receipt]) -> None:
        self._later("add_receipts", values=", ".join(map(self._as_row, receipts)))

    def _as_row(self, receipt: Receipt) -> str:
        database = self._database
        return sql.query(
            "receipt_row",
            name=self._name,
            id=f"'{receipt.id}'",
            span=sql.as_span(receipt.interval),
            plan_id=f"'{receipt.plan_id}'",
            attempt=receipt.attempt,
            as_of=sql.as_time(receipt.as_of),
            rows="NULL" if receipt.rows is None else int(receipt.rows),
            seconds=receipt.seconds,
            digests=sql.as_json(database, receipt.digests or None),
            fingerprint=database.literal(receipt.fingerprint),
            checks=sql.as_json(database, receipt.checks or None),
            origin=sql.as_json(database, receipt.origin or None),
        )

    def receipts(self, interval: TZInterval | None) -> list[Receipt]:
        """The landings that overlap the interval, newest first. A whole load overlaps them all."""
        until = interval and sql.as_time(interval.until)
        rows = self._fetch(
            "receipts_over",
            span=sql.as_span(interval),
            since=sql.as_time(interval.since if interval else None),
            starts_before=f"span < tstzrange({until}, {until}, '[]')" if until else "true",
        )
        return [Receipt(**dict(zip(_RECEIPT_FIELDS, row, strict=True))) for row in rows]

    def digest_up_to(self, interval: TZInterval | None, key: str) -> str | None:
        """Of the interval's last landing or, with none, of the nearest one before it."""
        until = interval and sql.as_time(interval.until)
        found = self._fetch(
            "digest_up_to",
            key=self._database.literal(key),
            starts_before=f"span < tstzrange({until}, {until}, '[]')" if until else "true",
        )
        return found[0][0] if found else None

    def has_rows(self) -> bool:
        return bool(self.schema.version and self._fetch("has_rows"))

    def table(self) -> TableRecord | None:
        return self.ask_table()()

    def ask_table(self) -> Callable[[], TableRecord | None]:
        rows = self._database.look(self.schema.query("find_table", name=self._name))

        def record() -> TableRecord | None:
            for identity, time_column in rows():
                return TableRecord(identity and TableIdentity(**identity), time_column)
            return None

        return record

    def record_table(self, record: TableRecord) -> None:
        self._later(
            "record_table",
            identity=sql.as_json(self._database, record.identity and vars(record.identity)),
            time_column=self._database.literal(record.time_column),
        )

    def landed_by(self, plan_id: UUID, attempt: int) -> set[TZInterval | None]:
        rows = self._fetch("landed_by_attempt", plan_id=f"'{plan_id}'", attempt=attempt)
        return {sql.to_interval(*row) for row in rows}

    def loaded(self) -> Coverage:
        """The time for which rows were ever written."""
        return sql.to_coverage(self._fetch("loaded_coverage") if self.schema.version else ())

    def last_row_count(self) -> int:
        return next((count for (count,) in self._fetch("last_row_count")), 0)

    def forget(self) -> None:
        self._later("forget_receipts")

    def store_plan(self, run_key: str, run: ModelRun, origin: Mapping[str, Any]) -> None:
        self._later(
            "store_plan",
            id=f"'{run.run_id}'",
            run_key=self._database.literal(run_key),
            as_of=sql.as_time(run.now),
            span=sql.as_span(run.window),
            since=sql.as_times(each.since if each else None for each in run.intervals),
            until=sql.as_times(each.until if each else None for each in run.intervals),
            origin=sql.as_json(self._database, origin or None),
        )

    def find_plan(self, run_key: str, first: int = 0, stop: int = _LAST_INDEX) -> StoredPlan | None:
        """The plan kept under `run_key`, with its intervals from `first` up to `stop`."""
        if not self.schema.version:
            return None
        key = self._database.literal(run_key)
        for row in self._fetch("find_plan", run_key=key, first=first + 1, last=stop):
            plan_id, now, since, until, starts, ends, origin = row
            intervals = list(map(sql.to_interval, starts, ends))
            window = sql.to_interval(since, until)
            return StoredPlan(plan_id, now.astimezone(UTC), window, intervals, origin or {})
        return None

    def _fetch(self, statement: str, **parts: object) -> list[tuple[Any, ...]]:
        return self._database.read(self.schema.query(statement, name=self._name, **parts))

    def _later(self, statement: str, **parts: object) -> None:
        self._database.later(self.schema.query(statement, name=self._name, **parts))
