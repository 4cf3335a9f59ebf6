"""One model's state rows. Writes are queued, and run with the database's next round trip."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from airflow_bollhav.core.intervals import Coverage, Intervals, TZInterval
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.references import quoted
from airflow_bollhav.errors import CheckFailedError
from airflow_bollhav.plan.blocks import Block
from airflow_bollhav.plan.snapshot import BlockKind, LastLoad, Status
from airflow_bollhav.state import queries as sql
from airflow_bollhav.state.naming import state_digest, state_table
from airflow_bollhav.state.schema import StateSchema

Origin = Mapping[str, Any]
_LONGEST_CAUSE = 2000


def table_definitions(schema: str, full_name: str, table: str) -> dict[str, str]:
    digest = state_digest(full_name)
    return {
        "library": sql.query("create_library", schema=quoted(schema)),
        "errors": sql.query("create_errors", schema=quoted(schema)),
        table: sql.query(
            "create_state_table",
            table=quoted(schema, table),
            oneshot_index=quoted(f"{digest}_oneshot_idx"),
            status_index=quoted(f"{digest}_status_idx"),
        ),
    }


class StateTable:
    def __init__(
        self,
        schema: StateSchema,
        model: Model,
        full_name: str | None = None,
        table: str | None = None,
    ) -> None:
        self._schema = schema
        self._database = schema.database
        self._model = model
        self.full_name = full_name or model.target.full_name
        self.name = table or state_table(model.target)
        self.quoted_name = quoted(schema.name, self.name)
        self._parts = {
            "table": self.quoted_name,
            "name": self._database.literal(self.full_name),
            "temporality": self._database.literal(model.temporality.value),
        }

    def definitions(self) -> dict[str, str]:
        """The DDL of each of bollhav's tables that this model needs."""
        return table_definitions(self._schema.name, self._model.target.full_name, self.name)

    def expect_snapshot(self) -> None:
        """In the order in which a snapshot needs them."""
        for statement in ("open_rows", "applied_coverage"):
            self._database.expect(self._schema.query(statement, **self._parts))
        if not self._model.batching:
            self._database.expect(self._schema.query("last_loads", **self._parts, within="true"))

    def applied(self) -> Coverage:
        return sql.to_coverage(self._fetch("applied_coverage"))

    def open_rows(self) -> dict[TZInterval | None, Status]:
        rows = self._fetch("open_rows")
        return {sql.to_interval(since, until): Status(status) for since, until, status in rows}

    def last_loads(self, ending_after: datetime | None) -> dict[TZInterval | None, LastLoad]:
        within = f"until > {sql.as_time(ending_after)}" if ending_after else "true"
        return {
            sql.to_interval(since, until): LastLoad(as_of.astimezone(UTC), *rest)
            for since, until, as_of, *rest in self._fetch("last_loads", within=within)
        }

    def has_rows(self) -> bool:
        """Whether some applied interval's last load wrote rows."""
        return bool(self._fetch("applied_with_rows"))

    def status(self, interval: TZInterval | None) -> Status | None:
        return self.ask_status(interval)()

    def ask_status(self, interval: TZInterval | None) -> Callable[[], Status | None]:
        statement = self._schema.query("status_of", **self._parts, bounds=sql.as_bounds(interval))
        rows = self._database.look(statement)
        return lambda: next((Status(status) for (status,) in rows()), None)

    def open_among(self, intervals: Sequence[TZInterval]) -> set[TZInterval | None]:
        """Those that have a row, and are not applied."""
        rows = self._fetch("open_among", bounds=sql.as_any_bounds(intervals))
        return {sql.to_interval(*row) for row in rows}

    def take_open_rows(self, run_id: UUID) -> list[TZInterval | None]:
        """Give the open rows that id, and say which had another."""
        statement = self._schema.query("take_open_rows", **self._parts, run_id=f"'{run_id}'")
        return [sql.to_interval(*row) for row in self._database.fetch(statement)]

    def wipe(self) -> None:
        self._later("adopt", spans=sql.as_spans([None]))
        self._later("wipe")
        self._later("unstamp", spans=sql.as_spans([None]))

    def drop(self, intervals: Intervals) -> None:
        if intervals:
            self._later("adopt", spans=sql.as_spans(intervals))
            self._later("drop_rows", given=sql.as_given(intervals))

    def seed(self, intervals: Intervals, run_id: UUID) -> None:
        if intervals:
            self._later("seed", given=sql.as_given(intervals), run_id=f"'{run_id}'")

    def reopen(self, intervals: Intervals, run_id: UUID) -> None:
        """Give each interval a pending row with exactly its bounds, whatever was there."""
        if intervals:
            spans, keep_rest = sql.as_spans(intervals), bool(self._model.batching)
            self._later("adopt", spans=spans)
            given, cleared = sql.as_given(intervals), spans if keep_rest else sql.as_spans([None])
            self._later("carve", spans=cleared, given=given, keep_rest=keep_rest)
            self._set_pending(spans, run_id, Status.APPLIED, Status.ERROR, Status.BLOCKED)
            self._later("unstamp", spans=spans)
            self.seed(intervals, run_id)

    def retry(self, intervals: Intervals, run_id: UUID) -> None:
        """Forget old failures and blocks, so that downstreams wait for this run."""
        if intervals:
            self._set_pending(sql.as_spans(intervals), run_id, Status.ERROR, Status.BLOCKED)

    def waive(self, intervals: Intervals, run_id: UUID, as_of: datetime, origin: Origin) -> None:
        if intervals:
            self._later(
                "waive",
                spans=sql.as_spans(intervals),
                run_id=f"'{run_id}'",
                as_of=sql.as_time(as_of),
                origin=sql.as_json(self._database, origin or None),
            )

    def mark_running(self, interval: TZInterval | None, run_id: UUID) -> None:
        """Commits by itself, so call it outside any transaction."""
        self._later("mark_running", bounds=sql.as_bounds(interval), run_id=f"'{run_id}'")

    def mark_applied(self, interval: TZInterval | None, run_id: UUID) -> None:
        self._later("mark_applied", bounds=sql.as_bounds(interval), run_id=f"'{run_id}'")

    def mark_all_applied(self, intervals: Sequence[TZInterval], run_id: UUID) -> None:
        """It fails before Postgres would find a deadlock with a setup, and might fail that."""
        self._database.later("SET LOCAL lock_timeout = '200ms'")
        self._later("mark_applied", bounds=sql.as_any_bounds(intervals), run_id=f"'{run_id}'")

    def mark_blocked(
        self, interval: TZInterval | None, run_id: UUID, block: Block, origin: Origin
    ) -> None:
        status = Status.BLOCKED if block.coded or block.is_source_late else Status.PENDING
        self._set_back(interval, run_id, status, block, origin)

    def mark_failed(
        self,
        interval: TZInterval | None,
        run_id: UUID,
        error: BaseException,
        origin: Origin,
        redact: Callable[[str], str],
        *,
        retry_left: bool,
    ) -> None:
        error_type, message, database = type(error).__name__, redact(str(error)), self._database
        block = Block(
            BlockKind.LATE if retry_left else BlockKind.HOPELESS, f"{error_type}: {message}"
        )
        checks = error.results if isinstance(error, CheckFailedError) else None
        self._set_back(interval, run_id, Status.ERROR, block, origin, checks)
        self._later(
            "log_error",
            run_id=f"'{run_id}'",
            since=sql.as_time(interval.since if interval else None),
            until=sql.as_time(interval.until if interval else None),
            error_type=sql.as_text(database, error_type),
            message=sql.as_text(database, message),
            traceback=sql.as_text(database, redact("".join(traceback.format_exception(error)))),
        )

    def _set_back(
        self,
        interval: TZInterval | None,
        run_id: UUID,
        status: Status,
        block: Block,
        origin: Origin,
        checks: object = None,
    ) -> None:
        database = self._database
        self._later(
            "set_back",
            bounds=sql.as_bounds(interval),
            run_id=f"'{run_id}'",
            status=f"'{status}'",
            coded=sql.as_text(database, block.coded),
            outlook=f"'{block.kind}'",
            cause=sql.as_text(database, block.cause[:_LONGEST_CAUSE]),
            checks=sql.as_json(database, checks or None),
            origin=sql.as_json(database, origin or None),
        )

    def _set_pending(self, spans: str, run_id: UUID, *statuses: Status) -> None:
        listed = self._database.literal([status.value for status in statuses])
        self._later("set_pending", spans=spans, run_id=f"'{run_id}'", statuses=listed)

    def _fetch(self, statement: str, **parts: object) -> list[tuple[Any, ...]]:
        return self._database.read(self._schema.query(statement, **self._parts, **parts))

    def _later(self, statement: str, **parts: object) -> None:
        self._database.later(self._schema.query(statement, **self._parts, **parts))
