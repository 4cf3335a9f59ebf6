"""One model's connections, and all that is reached through them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self
from weakref import WeakSet

import psycopg

from airflow_bollhav.core.caching import cached_attribute
from airflow_bollhav.core.connections import DEFAULT_CONNECTION, Connections
from airflow_bollhav.core.declaration import evolve
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.target import Target
from airflow_bollhav.engine.idle_connections import IdleConnections
from airflow_bollhav.engine.pace import Pace
from airflow_bollhav.state.connection import Connection, SqlConnection, connect
from airflow_bollhav.state.expiries import Expiries
from airflow_bollhav.state.ledger import Ledger
from airflow_bollhav.state.naming import state_schema
from airflow_bollhav.state.renaming import FormerName
from airflow_bollhav.state.schema import StateSchema
from airflow_bollhav.state.table import StateTable
from airflow_bollhav.state.upstreams import UpstreamReader
from airflow_bollhav.state.versions import Versions
from airflow_bollhav.targets.protocol import Storage
from airflow_bollhav.targets.registry import open_storage


class Session:
    """Connects on first use. `data_conn` and `state_conn` are a caller's own, and stay open."""

    def __init__(
        self,
        model: Model,
        connections: Connections,
        *,
        data_conn: Connection | None = None,
        state_conn: Connection | None = None,
        idle: IdleConnections | None = None,
    ) -> None:
        self.model = model
        self.connections = connections
        self.pace = Pace()
        self._data_conn = data_conn
        self._state_conn = state_conn
        self._idle = idle
        self._opened: dict[Connection, str] = {}
        self._owner: Session | None = None
        self._beside: WeakSet[Session] = WeakSet()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close our connections. The next use opens new ones."""
        while self._opened:
            self._opened.popitem()[0].close()
        owner = self._owner or self
        for name, attribute in vars(Session).items():
            if isinstance(attribute, cached_attribute):
                for session in (owner, *owner._beside):
                    vars(session).pop(name, None)

    def beside(self, model: Model) -> "Session":
        """Another model's, on the same connections and so in the same transactions."""
        other = Session(model, self.connections)
        other.data_db, other.state_db, other._opened = self.data_db, self.state_db, self._opened
        other._owner = self._owner or self
        other._owner._beside.add(other)
        return other

    def pass_on(self) -> None:
        """Leave our connections to another model, but for one that a user's reader has had."""
        if self._idle and "reader_db" not in vars(self):
            while self._opened:
                conn, dsn = self._opened.popitem()
                self._idle.give_back(dsn, conn)

    def cancel(self) -> None:
        """Stop the statements that are running. Another thread may call this."""
        for conn in list(self._opened):
            with suppress(psycopg.Error):
                conn.cancel_safe(timeout=5)

    def end_transactions(self, *, commit: bool) -> None:
        """For a caller that has used the storage outside any unit."""
        if self.writes_by_connection:
            (self.data_db.commit if commit else self.data_db.rollback)()

    def reconnect_if_broken(self) -> None:
        if any(conn.closed for conn in self._opened):
            self.close()

    @cached_attribute
    def data_db(self) -> SqlConnection:
        """The target's database."""
        return self._database(self._data_conn, self.model.target.dsn_env_var)

    @cached_attribute
    def state_db(self) -> SqlConnection:
        """Where state and the ledger are. It is `data_db` itself if that is the same database."""
        name = self.connections.state_name
        if self._state_conn is None and name is None:
            return self.data_db
        state_db = self._database(self._state_conn, name)
        if not self.writes_by_connection:
            return state_db
        shared = self._state_conn is not None and self._state_conn is self._data_conn
        return self.data_db if shared or state_db.is_same_as(self.data_db) else state_db

    @property
    def writes_by_connection(self) -> bool:
        """Whether the rows go through `data_db`."""
        return self.model.target.storage_kind.shares_transaction

    @property
    def shares_commit(self) -> bool:
        """Whether the rows and state can commit together."""
        return self.writes_by_connection and self.state_db is self.data_db

    @cached_attribute
    def reader_db(self) -> SqlConnection:
        """A second connection for readers, since a query on the first would hang during COPY."""
        return self._database(None, self.model.target.dsn_env_var)

    @cached_attribute
    def schema(self) -> StateSchema:
        return StateSchema(self.state_db, state_schema(self.model.target))

    @cached_attribute
    def state(self) -> StateTable:
        return StateTable(self.schema, self.model)

    @cached_attribute
    def upstreams(self) -> UpstreamReader:
        return UpstreamReader(self.schema, self.model)

    @cached_attribute
    def expiries(self) -> Expiries:
        return Expiries(self.schema, self.model, self.upstreams)

    @cached_attribute
    def ledger(self) -> Ledger:
        return Ledger(self.schema, self.model.target.full_name)

    @cached_attribute
    def versions(self) -> Versions:
        return Versions(self.schema, self.model, self.model.target.full_name)

    @cached_attribute
    def data_ledger(self) -> Ledger | None:
        """A ledger beside the data, if state is elsewhere and cannot share the data's commit."""
        if not self.writes_by_connection or self.shares_commit:
            return None
        return Ledger(StateSchema(self.data_db, self.schema.name), self.model.target.full_name)

    @cached_attribute
    def storage(self) -> Storage:
        return self.storage_of(self.model.target)

    def storage_of(self, target: Target) -> Storage:
        model = evolve(self.model, target=target)
        if self.writes_by_connection:
            return open_storage(model, self.data_db, self.data_ledger)
        return open_storage(model, self.connections)

    @contextmanager
    def reading_as(self, former: FormerName | None) -> Iterator[None]:
        """See the state that the table has under a former name as the model's own."""
        own = self.state, self.ledger, self.versions, self.storage
        if former:
            if former.target:
                self.storage = self.storage_of(former.target)
            self.state = StateTable(self.schema, self.model, former.full_name, former.state_table)
            self.ledger = Ledger(self.schema, former.full_name)
            self.versions = Versions(self.schema, self.model, former.full_name)
            self.versions.forecast = own[2].forecast
        try:
            yield
        finally:
            self.state, self.ledger, self.versions, self.storage = own

    @property
    def databases(self) -> list[SqlConnection]:
        """Those that a unit writes to."""
        return [self.state_db, self.data_db] if self.data_ledger else [self.state_db]

    def _database(self, given: Connection | None, name: str | None) -> SqlConnection:
        if given is not None:
            return SqlConnection(given, self.model.zone)
        dsn, idle = self.connections.dsn(name), self._idle
        conn = (idle.take(dsn) if idle else None) or connect(dsn, name or DEFAULT_CONNECTION)
        self._opened[conn] = dsn
        database = SqlConnection(conn, self.model.zone)
        if idle:
            database.state_formats = idle.state_formats[dsn]
        return database
