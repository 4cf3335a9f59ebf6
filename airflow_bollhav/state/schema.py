"""One environment's state schema: which tables it has, and bringing them up to date."""

from datetime import datetime
from typing import NamedTuple

from airflow_bollhav.core.caching import cached_attribute
from airflow_bollhav.core.references import home_of, quoted
from airflow_bollhav.core.target import Target
from airflow_bollhav.errors import StateError
from airflow_bollhav.state import locks
from airflow_bollhav.state.connection import SqlConnection
from airflow_bollhav.state.naming import state_schema
from airflow_bollhav.state.queries import query

FORMAT = 2
# As statements call it: the table, and the format that brought it.
_TABLES = {
    "ledger": ("ledger", 1),
    "setbacks": ("ledger_setbacks", 1),
    "models": ("ledger_models", 1),
    "tables": ("ledger_tables", 2),
}
_SHARED = {"ledger_format", "library", "errors"}


class Format(NamedTuple):
    """The row of `ledger_format`. Format 1 has only its version, and 0 stands for no table."""

    version: int
    numbering: int = 0
    """That table's own number, which a dump and restore changes along with all others."""
    upgraded_at: datetime | None = None
    database_id: str | None = None


class StateSchema:
    def __init__(self, database: SqlConnection, name: str) -> None:
        self.database = database
        self.name = name
        self._seen: set[str] = set()
        self._others: dict[str, StateSchema] = {}

    def beside(self, target: Target) -> "StateSchema":
        """That target's state schema, in this same database."""
        if (name := state_schema(target)) == self.name:
            return self
        return self._others.setdefault(name, StateSchema(self.database, name))

    def home_of(self, reader: Target, upstream: str) -> "StateSchema":
        """Where a reader whose state is here finds that of the model declared as `upstream`."""
        return self if (home := home_of(reader, upstream)) is reader else self.beside(home)

    def query(self, statement: str, /, **parts: object) -> str:
        """A named statement, with this schema's tables filled in."""
        return query(statement, **self._parts, **parts)

    def existing(self, *tables: str) -> set[str] | None:
        """Which of these tables exist, or `None` if not even the schema does."""
        if tables and self._seen.issuperset(tables):
            return set(tables)
        literal = self.database.literal
        rows = self.database.read(
            query("existing_tables", schema_name=literal(self.name), names=literal(list(tables)))
        )
        found = {name for (name,) in rows if name}
        self._seen |= found
        return found if rows else None

    @property
    def version(self) -> int:
        return self.format.version

    @cached_attribute
    def format(self) -> Format:
        database = self.database
        if known := database.state_formats.get(self.name):
            return Format(*known)
        if not self.existing("ledger_format"):
            return Format(0)
        [(numbering, version, *rest)] = database.read(query("format", schema=quoted(self.name)))
        if version > FORMAT:
            raise StateError(
                f"The ledger in {self.name} has format {version}, and this release knows up to "
                f"{FORMAT}. Upgrade airflow-bollhav."
            )
        found = Format(version, numbering, *([rest[0], str(rest[1])] if rest else ()))
        if version == FORMAT and not database.in_transaction:  # Or a rollback might take it back.
            database.state_formats[self.name] = found
        return found

    def ensure(self, tables: dict[str, str]) -> None:
        """Migrate our tables, and run the given DDL for each of `tables` that is missing."""
        missing = {*tables, "ledger_format"} - (self.existing(*tables, "ledger_format") or set())
        if self.version < FORMAT or len(missing) > 1 or missing & _SHARED:
            self._migrate(tables)
        elif missing:
            self._add_state_table(name := missing.pop(), tables[name])

    def forget(self) -> None:
        self._seen.clear()
        self.database.state_formats.pop(self.name, None)
        vars(self).pop("format", None)
        vars(self).pop("_parts", None)

    def _migrate(self, tables: dict[str, str]) -> None:
        database, schema = self.database, quoted(self.name)
        try:
            with database.transaction():
                locks.take(database, locks.schema_key(self.name))
                self.forget()
                # IF NOT EXISTS would still need the right to create schemas.
                if (existing := self.existing(*tables, "ledger_format")) is None:
                    database.later(f"CREATE SCHEMA {schema}")
                for version in range(self.version + 1, FORMAT + 1):
                    database.later(query(f"format_{version}", schema=schema))
                # Last, as a published table takes no UPDATE before format 2 gives it a key.
                database.later(f"UPDATE {schema}.ledger_format SET version = {FORMAT}")
                for table in tables.keys() - (existing or set()):
                    database.later(tables[table])
        finally:
            self.forget()

    def _add_state_table(self, name: str, definition: str) -> None:
        """Other models may add theirs meanwhile."""
        database, is_own_commit = self.database, not self.database.in_transaction
        with database.transaction():
            schema_key = locks.schema_key(self.name)
            wanted = [locks.Wanted(schema_key, shared=True), locks.Wanted(f"{schema_key}|{name}")]
            locks.take_all(database, wanted)
            if not self.existing(name):
                database.later(definition)
        if is_own_commit:
            self._seen.add(name)

    @cached_attribute
    def _parts(self) -> dict[str, str]:
        return {
            "schema": quoted(self.name),
            "schema_name": self.database.literal(self.name),
            **{
                part: quoted(self.name, table) if self.version >= since else query(f"no_{part}")
                for part, (table, since) in _TABLES.items()
            },
        }
