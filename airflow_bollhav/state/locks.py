"""Advisory locks. The model's and the interval's keys are bollhav's, so each excludes the other."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC
from typing import NamedTuple

import psycopg

from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.state.connection import SqlConnection


class Wanted(NamedTuple):
    key: str
    shared: bool = False
    wait: bool = True


def unit_key(full_name: str, interval: TZInterval | None) -> str:
    if interval is None:
        return f"{full_name}|oneshot"
    utc = interval.in_zone(UTC)
    return f"{full_name}|{utc.since.isoformat()}|{utc.until.isoformat()}"


def grid_key(full_name: str) -> str:
    """Shared by units that cannot overlap each other, and exclusive for all other work."""
    return f"{full_name}|grid"


def plan_key(full_name: str) -> str:
    return f"{full_name}|plan"


def schema_key(state_schema: str) -> str:
    return f"{state_schema}|schema"


def take(database: SqlConnection, key: str, *, shared: bool = False, wait: bool = True) -> bool:
    """Hold `key` until the transaction ends, opening one if need be."""
    return take_all(database, [Wanted(key, shared, wait)])()


def take_all(database: SqlConnection, wanted: Sequence[Wanted]) -> Callable[[], bool]:
    """The same for several, in order. Calling the result says whether all were got."""
    database.begin()
    statement = _locking(database, "advisory_xact_lock", wanted)
    if all(each.wait for each in wanted):
        database.later(statement)
        return lambda: True
    got = database.ask(statement)
    return lambda: False not in got()[0]


def try_each(database: SqlConnection, keys: Sequence[str]) -> Callable[[], Sequence[bool]]:
    """Hold those that are free until the transaction ends. The result says which they are."""
    database.begin()
    wanted = [Wanted(key, wait=False) for key in keys]
    got = database.ask(_locking(database, "advisory_xact_lock", wanted))
    return lambda: got()[0]


@contextmanager
def held_by_unit(database: SqlConnection, wanted: Sequence[Wanted]) -> Iterator[Callable[[], bool]]:
    """Hold these across transactions, for code that commits by itself, up to a last commit."""
    # In a transaction of their own, so that no look after them has a snapshot from before.
    database.later("BEGIN")
    got = database.ask(_locking(database, "advisory_lock", wanted))
    database.later("COMMIT")
    database.parting = _unlocking(database, wanted)

    def acquired() -> bool:
        held = [each for each, answer in zip(wanted, got()[0], strict=True) if answer is not False]
        if len(held) < len(wanted):
            database.parting = _unlocking(database, held)
        return len(held) == len(wanted)

    try:
        yield acquired
    finally:
        unlocking, database.parting = database.parting, ""
        _release(database, unlocking)


@contextmanager
def held_by_session(database: SqlConnection, key: str) -> Iterator[bool]:
    """Hold `key` across transactions and units, if it is free."""
    wanted = [Wanted(key, wait=False)]
    acquired = bool(database.value(_locking(database, "advisory_lock", wanted)))
    try:
        yield acquired
    finally:
        _release(database, _unlocking(database, wanted) if acquired else "")


def _release(database: SqlConnection, unlocking: str) -> None:
    database.rollback()
    if unlocking and not database.is_broken:
        with suppress(psycopg.OperationalError):  # The locks died with their session.
            database.execute(unlocking)


def _locking(database: SqlConnection, function: str, wanted: Sequence[Wanted]) -> str:
    calls = (_call(database, "try_" * (not each.wait) + function, each) for each in wanted)
    return f"SELECT {', '.join(calls)}"


def _unlocking(database: SqlConnection, wanted: Sequence[Wanted]) -> str:
    return f"SELECT {', '.join(_call(database, 'advisory_unlock', each) for each in wanted)}"


def _call(database: SqlConnection, function: str, wanted: Wanted) -> str:
    return f"pg_{function}{'_shared' * wanted.shared}(hashtext({database.literal(wanted.key)}))"
