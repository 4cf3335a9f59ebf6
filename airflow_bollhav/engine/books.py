"""One model's connections, and all that is reached through them."""

from typing import Self

from airflow_bollhav.core.caching import kept
from airflow_bollhav.core.connections import DEFAULT_CONNECTION, Connections
from airflow_bollhav.core.model import Model
from airflow_bollhav.state.database import Connection, Database, connect
from airflow_bollhav.state.ledger import Ledger
from airflow_bollhav.state.naming import state_schema
from airflow_bollhav.state.schema import StateSchema
from airflow_bollhav.state.table import StateTable
from airflow_bollhav.state.upstreams import UpstreamReader
from airflow_bollhav.targets.protocol import Storage
from airflow_bollhav.targets.registry import open_storage


class Books:
    """Connects on first use. `data_conn` and `state_conn` are a caller's own, and stay open."""

    def __init__(
        self,
        model: Model,
        connections: Connections,
        *,
        data_conn: Connection | None = None,
        state_conn: Connection | None = None,
    ) -> None:
        self.model = model
        self.connections = connections
        self._data_conn = data_conn
        self._state_conn = state_conn
        self._opened: list[Connection] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close our connections. The next use opens new ones."""
        while self._opened:
            self._opened.pop().close()
        for name, attribute in vars(Books).items():
            if isinstance(attribute, kept):
                vars(self).pop(name, None)

    def reconnect_if_broken(self) -> None:
        if any(conn.closed for conn in self._opened):
            self.close()

    @kept
    def data(self) -> Database:
        """The target's database."""
        return self._database(self._data_conn, self.model.target.dsn_env_var)

    @kept
    def home(self) -> Database:
        """Where state and the ledger are. It is `data` itself if that is the same database."""
        name = self.connections.state_name
        if self._state_conn is None and name is None:
            return self.data
        home = self._database(self._state_conn, name)
        if not self.model.target.in_postgres:
            return home
        shared = self._state_conn is not None and self._state_conn is self._data_conn
        return self.data if shared or home.is_same_as(self.data) else home

    @kept
    def reading(self) -> Database:
        """A second connection for readers, since a query on the first would hang during COPY."""
        return self._database(None, self.model.target.dsn_env_var)

    @kept
    def schema(self) -> StateSchema:
        return StateSchema(self.home, state_schema(self.model.target))

    @kept
    def state(self) -> StateTable:
        return StateTable(self.schema, self.model)

    @kept
    def upstreams(self) -> UpstreamReader:
        return UpstreamReader(self.schema, self.model)

    @kept
    def ledger(self) -> Ledger:
        return Ledger(self.schema, self.model.target.full_name)

    @kept
    def data_ledger(self) -> Ledger | None:
        """A ledger beside the data, if state is elsewhere and cannot share the data's commit."""
        if not self.model.target.in_postgres or self.home is self.data:
            return None
        return Ledger(StateSchema(self.data, self.schema.name), self.model.target.full_name)

    @kept
    def storage(self) -> Storage:
        database = self.data if self.model.target.in_postgres else None
        return open_storage(self.model, self.connections, database)

    @property
    def databases(self) -> list[Database]:
        """Those that a unit writes to."""
        return [self.home, self.data] if self.data_ledger else [self.home]

    def _database(self, given: Connection | None, name: str | None) -> Database:
        if given is None:
            given = connect(self.connections.dsn(name), name or DEFAULT_CONNECTION)
            self._opened.append(given)
        return Database(given, self.model.zone)
