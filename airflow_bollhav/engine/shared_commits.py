"""Land several quick units in one transaction, as their commits would cost more than their rows.

Each runs under a savepoint, so one that fails takes no other with it.
"""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice, takewhile

import psycopg
from psycopg.errors import DeadlockDetected, LockNotAvailable, OutOfMemory

from airflow_bollhav.core.intervals import TZInterval, hull
from airflow_bollhav.core.receipts import Receipt
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.engine.attempt import Attempt
from airflow_bollhav.engine.expiring import expiry_block
from airflow_bollhav.engine.outcomes import Applied
from airflow_bollhav.engine.pace import QUICK_UNITS_FIRST
from airflow_bollhav.engine.session import Session
from airflow_bollhav.engine.table_tracking import check_table, is_as_recorded
from airflow_bollhav.engine.unit import begun, read_gates, side_block, write_and_check
from airflow_bollhav.engine.unit_locks import cannot_overlap
from airflow_bollhav.engine.work import Work
from airflow_bollhav.errors import BollhavError
from airflow_bollhav.state import locks

MOST_UNITS = 32
"""Each may use two savepoints, and past 64 of them Postgres slows down every other session."""
MOST_SECONDS = 0.1
_CAUSED_BY_LOCKS = (DeadlockDetected, LockNotAvailable, OutOfMemory)


@dataclass
class SharedCommit:
    landed: list[Applied] = field(default_factory=list)
    """The first of the intervals that were offered."""
    failure: BaseException | None = None
    """What the next one raised. It counts as that interval's first try."""


class CommitSharer:
    def __init__(self, session: Session, run: ModelRun, work: Work, attempt: Attempt) -> None:
        self._session, self._run, self._work, self._attempt = session, run, work, attempt

    def land(
        self,
        intervals: Iterable[TZInterval | None],
        source_of: Callable[[TZInterval], Mapping[str, str]],
    ) -> SharedCommit:
        """Those up to one that is not simply ready, or until time is up. Often that is none."""
        model, shared = self._run.model, SharedCommit()
        if self._session.pace.quick_in_a_row < QUICK_UNITS_FIRST or not self._can_share():
            return shared
        offered = islice(intervals, MOST_UNITS)
        cells = [*filter(None, takewhile(lambda each: cannot_overlap(model, each), offered))]
        if len(cells) < 2:
            return shared
        try:
            with self._session.state_db.transaction():
                receipts = self._write(self._lock_ready(cells), source_of, shared)
            shared.landed = [*map(Applied.of, receipts)]
        except (psycopg.Error, BollhavError):
            # Each gets a transaction of its own, which also finds out whether this one committed.
            self._session.reconnect_if_broken()
            if not isinstance(shared.failure, Exception | None):
                raise shared.failure from None
            shared.failure = None
        self._session.pace.note(*shared.landed)
        return shared

    def _can_share(self) -> bool:
        """Only units that lock no other's rows, and whose work cannot ask for an earlier one's."""
        model, target, work = self._run.model, self._run.model.target, self._work
        if not (model.state and model.state.allow_concurrent_runs) or model.curfew:
            return False
        alone = work.commits_itself or work.looks_back or target.write_mode.merges
        return not (alone or target.partitioned) and self._session.shares_commit

    def _lock_ready(self, cells: list[TZInterval]) -> list[TZInterval]:
        """It waits for no unit's lock, so two workers cannot deadlock over them."""
        session, name = self._session, self._run.model.target.full_name
        locks.take(session.state_db, locks.grid_key(name), shared=True)
        got = locks.try_each(session.state_db, [locks.unit_key(name, each) for each in cells])
        is_superseded = session.versions.ask_superseded()
        waiting = session.state.open_among(cells)
        free = {each for each, is_ours in zip(cells, got(), strict=True) if is_ours} & waiting
        if side_block(session, is_superseded=is_superseded()) or expiry_block(session, hull(cells)):
            return []
        return list(takewhile(free.__contains__, cells))

    def _write(
        self,
        ready: list[TZInterval],
        source_of: Callable[[TZInterval], Mapping[str, str]],
        shared: SharedCommit,
    ) -> list[Receipt]:
        session, run, attempt = self._session, self._run, self._attempt
        database = session.state_db
        if not (ready and (record := session.ledger.table()) and record.identity):
            return []
        gates = read_gates(session, run, hull(ready), attempt)
        fingerprint, changes = session.versions.current(), database.table_changes
        deadline, receipts = time.monotonic() + MOST_SECONDS, list[Receipt]()
        for number, interval in enumerate(ready):
            if (verdict := gates.check(interval)).block:
                break
            # By number: if a unit's first message is refused whole, no earlier savepoint will do.
            database.later(f"SAVEPOINT unit_{number}")
            try:
                digests, started = {**verdict.digests, **source_of(interval)}, time.monotonic()
                with begun(session, run, interval, attempt, digests) as unit:
                    receipt = write_and_check(unit, self._work, attempt, started, fingerprint)
                    unit.write.commit(receipt)
                if not is_as_recorded(session, record):
                    check_table(session)
            except BaseException as error:
                shared.failure = None if _may_be_due_to_sharing(error) else error
                database.execute(f"ROLLBACK TO unit_{number}")
                break
            database.later(f"RELEASE unit_{number}")
            receipts.append(receipt)
            if time.monotonic() > deadline or database.table_changes != changes:
                break
        if receipts:
            self._record(ready[: len(receipts)], receipts)
        return receipts

    def _record(self, intervals: list[TZInterval], receipts: list[Receipt]) -> None:
        session = self._session
        if session.model.upstream and (block := expiry_block(session, hull(intervals))):
            raise BollhavError(block.cause)
        session.ledger.add_all(receipts)
        session.state.mark_all_applied(intervals, self._run.run_id)


def _may_be_due_to_sharing(error: BaseException) -> bool:
    return any(isinstance(each, _CAUSED_BY_LOCKS) for each in (error, error.__context__))
