"""One run of one model on a caller's connections, as the engine needs to see it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID
from weakref import WeakKeyDictionary

from airflow_bollhav.bollhav_compat.resolving import appending_on_rerun
from airflow_bollhav.core.caching import cached_attribute
from airflow_bollhav.core.declaration import evolve
from airflow_bollhav.core.intervals import Coverage
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.engine.attempt import Attempt
from airflow_bollhav.engine.session import Session
from airflow_bollhav.state.connection import Connection
from airflow_bollhav.state.ledger import Ledger
from airflow_bollhav.state.naming import state_schema
from airflow_bollhav.state.schema import Format, StateSchema


class _NoLedger(Ledger):
    def add(self, receipt: object) -> None:
        pass

    def receipts(self, interval: object) -> list[Any]:
        return []

    def loaded(self) -> Coverage:
        return Coverage()

    def ask_table(self) -> Callable[[], None]:
        return lambda: None

    def last_row_count(self) -> int:
        return 0


class StatelessSession(Session):
    """Leaves nothing of ours in the database, where the role may have no right to create it."""

    @cached_attribute
    def ledger(self) -> Ledger:
        return _NoLedger(self.schema, self.model.target.full_name)

    @cached_attribute
    def schema(self) -> StateSchema:
        schema = StateSchema(self.state_db, state_schema(self.model.target))
        schema.format = Format(0)  # What other models keep there is no business of this one.
        return schema


@dataclass
class ModelScope:
    run: ModelRun
    """The engine's own copy. The user's function keeps getting the user's."""
    session: Session
    data_conn: Connection | None
    state_conn: Connection | None
    attempt: Attempt = field(default_factory=lambda: Attempt(waits_for_locks=False))
    reported: set[str] = field(default_factory=set)


def open_session(
    model: Model, run: ModelRun, data: Connection | None, state: Connection | None
) -> Session:
    if not model.target.storage_kind.shares_transaction:
        return Session(model, run.connections, state_conn=state or data)
    if model.stateful:
        return Session(model, run.connections, data_conn=data, state_conn=state)
    return StatelessSession(model, run.connections, data_conn=data)


def new_scope(
    run: ModelRun, data_conn: Connection | None, state_conn: Connection | None
) -> ModelScope:
    model = appending_on_rerun(run.model)
    # Spell the weekly appendix once, so that a run keeps its schema past Sunday midnight.
    model = evolve(model, target=evolve(model.target, _named_at=model.target._named_at or run.now))
    session = open_session(model, run, data_conn, state_conn)
    return ModelScope(evolve(run, model=model), session, data_conn, state_conn)


# Not a context variable: a model's function may hand its units to other threads.
_ACTIVE: dict[tuple[UUID, str], ModelScope] = {}
_CONNECTION_LOCKS: WeakKeyDictionary[Connection, threading.RLock] = WeakKeyDictionary()


def active_scope(run: ModelRun) -> ModelScope | None:
    return _ACTIVE.get((run.run_id, run.model.name))


@contextmanager
def activated(scope: ModelScope) -> Iterator[None]:
    key = scope.run.run_id, scope.run.model.name
    _ACTIVE[key] = scope
    try:
        yield
    finally:
        _ACTIVE.pop(key, None)


@contextmanager
def exclusive_use(conn: Connection | None) -> Iterator[None]:
    """A connection holds one transaction, so threads that share one go one at a time."""
    with _CONNECTION_LOCKS.setdefault(conn, threading.RLock()) if conn else threading.RLock():
        yield
