"""One Postgres connection, with transactions that open late and cost few round trips."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta, tzinfo
from typing import Any

import psycopg
from psycopg.adapt import Transformer
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

from airflow_bollhav.errors import ConnectError, StateError

OLDEST_SERVER = 140000
Connection = psycopg.Connection[Any]
Row = tuple[Any, ...]
Answer = Callable[[], list[Row]]
_ASKED = "bollhav_asked"
_DEFAULTS: dict[str, Any] = {
    "application_name": "airflow-bollhav",
    "connect_timeout": 20,
    "client_encoding": "UTF8",
}


def connect(dsn: str, name: str) -> Connection:
    """An autocommit connection. `name` stands for it in errors, which never show the DSN."""
    try:
        settings: dict[str, Any] = conninfo_to_dict(dsn)
    except psycopg.ProgrammingError:
        raise ConnectError(
            f"The connection {name} is not a Postgres DSN. Write it as "
            "postgresql://user:password@host/database, with special characters percent-encoded."
        ) from None
    try:
        # Prepared statements would outlive their server connection behind PgBouncer.
        conn = psycopg.connect(**(_DEFAULTS | settings), autocommit=True, prepare_threshold=None)
    except psycopg.OperationalError as error:
        raise ConnectError(f"The connection {name} failed: {error}") from None
    if conn.info.server_version < OLDEST_SERVER:
        conn.close()
        raise StateError(f"The connection {name} is to a Postgres older than 14. Upgrade it.")
    if not (conn.info.parameter_status("DateStyle") or "ISO").startswith("ISO"):
        # psycopg reads times in no other style. PgBouncer carries this setting for each client.
        conn.execute("SET DateStyle = ISO")
    return conn


class SqlConnection:
    """Wraps an autocommit connection. Statements are finished SQL texts with no parameters.

    `later` queues a statement whose result is not needed. It travels with the next one that is.
    `ask` queues one whose result is needed soon, so that several share a round trip.
    `look` and `read` are `ask` and `fetch` for a SELECT that changes nothing and waits for no one.
    """

    def __init__(self, conn: Connection, zone: tzinfo) -> None:
        self._conn = conn
        self._queued: list[str] = []
        self._asked: list[list[list[list[Row]]]] = []
        """Where the answers go, for each run of questions in the queue."""
        self._starts_with_question = self._ends_in_question = False
        self._remembered: dict[str, Answer] | None = None
        self._begin_queued = False
        self.parting = ""
        """One statement that a unit's last commit takes along, to run after it."""
        self.table_changes = 0
        """Counts DDL, whose locks keep every reader out until the transaction ends."""
        self.state_formats: dict[str, Any] = {}
        """What each state schema that is up to date has said of itself."""
        self._adapter = Transformer(conn)
        self._begin = (
            f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL TIME ZONE {self._zone(zone)}; "
            "SET LOCAL idle_in_transaction_session_timeout = 0"
        )

    @property
    def conn(self) -> Connection:
        """The connection itself, for COPY or a user's code, once all that is queued has run."""
        self.flush()
        return self._conn

    @property
    def is_broken(self) -> bool:
        return self._conn.closed

    @property
    def in_transaction(self) -> bool:
        return self._begin_queued or self._conn.pgconn.transaction_status != TransactionStatus.IDLE

    def literal(self, value: object) -> str:
        return "NULL" if value is None else self._adapter.as_literal(value).decode()

    def later(self, statement: str) -> None:
        self._forget()
        self._queued.append(statement)
        self._ends_in_question = False

    def ask(self, statement: str) -> Answer:
        """Queue one statement. Calling the result gives its rows, and sends it if need be."""
        self._forget()
        return self._queue_question(statement)

    def look(self, select: str) -> Answer:
        if self._remembered is None:
            return self._queue_question(select)
        if select not in self._remembered:
            self._remembered[select] = self._queue_question(select)
        return self._remembered[select]

    def read(self, select: str) -> list[Row]:
        return self.look(select)()

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Give a `look` its last answer again, until any other statement, such as a lock."""
        if self._remembered is not None:
            yield
            return
        self._remembered = {}
        try:
            yield
        finally:
            self._remembered = None

    def expect(self, select: str) -> None:
        """While `remembering`, let a `look` that is sure to come share the next round trip."""
        if self._remembered is not None:
            self.look(select)

    def execute(self, statement: str) -> psycopg.Cursor[Row]:
        """Run what is queued, then `statement`. The cursor is on the last result."""
        self._forget()
        return self._send(statement).set_result(-1)

    def flush(self) -> None:
        self._forget()
        if self._queued:
            self._send("")

    def fetch(self, statement: str) -> list[Row]:
        return self.execute(statement).fetchall()

    def value(self, statement: str) -> Any:
        row = self.execute(statement).fetchone()
        return row[0] if row else None

    def begin(self) -> None:
        """Open a transaction in the model's zone, unless one is open."""
        if not self.in_transaction:
            self.later(self._begin)
            self._begin_queued = True

    def commit(self, *, last: bool = False) -> None:
        if not self.in_transaction:
            return
        if last and self.parting:
            cursor, self.parting = self.execute(f"COMMIT; {self.parting}").set_result(-2), ""
        else:
            cursor = self.execute("COMMIT")
        if cursor.statusmessage != "COMMIT":
            raise StateError("An earlier statement failed, so the transaction was rolled back.")

    def rollback(self) -> None:
        self._empty_queue()
        self._forget()
        if self._conn.pgconn.transaction_status == TransactionStatus.ACTIVE:
            # A timeout or a signal cut a statement short, and it still holds our locks.
            with suppress(psycopg.OperationalError):
                self._conn.cancel_safe(timeout=5)
            self._conn.close()
        if not self.is_broken and self.in_transaction:
            with suppress(psycopg.OperationalError):  # A dead session has rolled back by itself.
                self.execute("ROLLBACK")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit on a clean exit. Inside another transaction, just join it."""
        if self.in_transaction:
            yield
            return
        self.begin()
        try:
            yield
            self.commit()
        finally:
            self.rollback()

    def is_same_as(self, other: "SqlConnection") -> bool:
        """Whether both reach one database, however their DSNs spell it."""
        probe = f"SELECT pg_try_advisory_xact_lock({secrets.randbits(62)})"
        with self.transaction():
            self.execute(probe)
            return not other.value(probe)

    def _queue_question(self, statement: str) -> Answer:
        if not self._ends_in_question:
            self._asked.append([])
            if self._queued:  # Nobody has counted the results of those, so mark where they end.
                self._queued.append(f"SELECT true AS {_ASKED}")
            else:
                self._starts_with_question = True
        answers: list[list[Row]] = []
        self._asked[-1].append(answers)
        self._queued.append(statement)
        self._ends_in_question = True

        def rows() -> list[Row]:
            if not answers:
                self._send("")
            return answers[0]

        return rows

    def _send(self, statement: str) -> psycopg.Cursor[Row]:
        text, runs = "\n;".join([*self._queued, statement]), self._asked
        waiting = runs.pop(0) if self._starts_with_question else []
        self._empty_queue()
        cursor = psycopg.Cursor(self._conn, row_factory=tuple_row)
        try:
            cursor.execute(text.encode(self._conn.info.encoding), prepare=False)
        except psycopg.Error as error:
            self._forget()
            vars(error)["statement"] = text  # Postgres gives a position in it, but not the text.
            raise
        while waiting or runs:
            if waiting:
                waiting.pop(0).append(cursor.fetchall())
            elif cursor.pgresult and cursor.pgresult.fname(0) == _ASKED.encode():
                waiting = runs.pop(0)
            if not cursor.nextset():
                break
        return cursor

    def _empty_queue(self) -> None:
        self._asked, self._queued = [], []
        self._begin_queued = self._starts_with_question = self._ends_in_question = False

    def _forget(self) -> None:
        if self._remembered:
            self._remembered = {}

    def _zone(self, zone: tzinfo) -> str:
        if key := getattr(zone, "key", None):
            return self.literal(key)
        if not zone.utcoffset(None):
            return "'UTC'"
        # As a name, '+02:00' would mean two hours west. A number means east, as in Python.
        return str((zone.utcoffset(None) or timedelta()) / timedelta(hours=1))
