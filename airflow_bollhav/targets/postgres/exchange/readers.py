"""Wait for the readers of some tables, in such a way that none of them fails or is misled."""

import random
import time
from collections.abc import Iterator, Sequence

import psycopg

from airflow_bollhav.errors import SchemaError
from airflow_bollhav.state.connection import SqlConnection
from airflow_bollhav.targets.postgres.exchange.relations import CatalogRelation, refusing, statement

PATIENCE = 30.0
"""In seconds."""
_SHORT_TRY = 0.02


def lock_all(database: SqlConnection, relations: Sequence[CatalogRelation]) -> None:
    """Readers lock in any order, so we may hold what one waits for while we wait for that one.

    Postgres would end such a deadlock after `deadlock_timeout`, perhaps by failing the reader. So
    each try lets go of everything well before then, and the next starts with what it missed.
    """
    order, deadline = list(relations), time.monotonic() + PATIENCE
    allowed = _allowed_seconds(database.value(statement("deadlock_timeout")) / 2)
    database.execute("SAVEPOINT bollhav_locks")
    while missed := _try_locks(order, deadline, next(allowed)):
        database.execute("ROLLBACK TO bollhav_locks")
        if time.monotonic() >= deadline:
            raise SchemaError(
                f"Other sessions kept {missed} locked for {PATIENCE:.0f}s. Nothing has moved. Try "
                "again when their queries or transactions have ended."
            )
        order.sort(key=lambda each: each is not missed)
        time.sleep(random.uniform(0, _SHORT_TRY))
    database.later(f"RELEASE bollhav_locks; SET LOCAL lock_timeout = '{PATIENCE:.0f}s'")


def _allowed_seconds(longest: float) -> Iterator[float]:
    """Long tries outlast slow readers. Quick ones in opposite orders let only a lucky try
    through, so half of the time goes to short tries, which are many."""
    short = long = min(_SHORT_TRY, longest)
    while True:
        next_long = time.monotonic() + 2 * long
        yield long
        while time.monotonic() < next_long:
            yield short
        long = min(2 * long, longest)


def _try_locks(
    order: Sequence[CatalogRelation], deadline: float, allowed: float
) -> CatalogRelation | None:
    """The one that was missed. Holding none yet, the wait for the first harms no one."""
    started = time.monotonic()
    for each in order:
        left = (deadline if each is order[0] else started + allowed) - time.monotonic()
        # LOCK TABLE on a view would lock all that the view reads as well.
        lock = f"ALTER VIEW {each.quoted} OWNER TO {each.owner}"
        with refusing(f"{each} cannot be locked"):
            try:
                each.database.later(f"SET LOCAL lock_timeout = {max(1, int(left * 1000))}")
                each.database.execute(lock if each.is_view else f"LOCK TABLE {each.quoted}")
            except (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected):
                return each
    return None


def outlast_snapshots(database: SqlConnection, last_load: str) -> None:
    """A REPEATABLE READ that began before the transaction `last_load` would see too few rows."""
    ask = statement("older_snapshots", xid=database.literal(last_load))
    deadline, older = time.monotonic() + PATIENCE, None
    while True:
        database.later("SELECT pg_stat_clear_snapshot()")
        found = set(database.fetch(ask))
        if not (older := found if older is None else older & found):
            return
        if time.monotonic() >= deadline:
            raise SchemaError(
                f"The session with the pid {min(older)[0]} has had a snapshot open since before "
                "the new rows landed, and could find them missing. Nothing has moved. Try again "
                "when its query or transaction has ended."
            )
        time.sleep(_SHORT_TRY)
