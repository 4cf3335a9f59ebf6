"""The table of observations that lies beside a model's table, and belongs to that one alone."""

from typing import NamedTuple

from airflow_bollhav.core.references import quoted
from airflow_bollhav.state.connection import SqlConnection
from airflow_bollhav.targets.history.notes import ObservationNotes
from airflow_bollhav.targets.history.statements import BOOKKEEPING, HEADER
from airflow_bollhav.targets.postgres.names import (
    OBSERVATIONS_PREFIX,
    observations_name,
    unique_name,
)

OWNER = "_bollhav_table"
"""A regclass, which follows its table through a rename and through a dump."""
_ALL = f"""
SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind = 'r' AND starts_with(relname, '{OBSERVATIONS_PREFIX}') AND {{condition}}
    AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = pg_class.oid AND attname = '{OWNER}')
"""
_TABLES = """
SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p') AND NOT relispartition
"""
_OURS = "pg_has_role(relowner, 'USAGE') AND has_schema_privilege(n.oid, 'USAGE')"


class ObservedHeader(NamedTuple):
    notes: ObservationNotes
    has_owner: bool
    """An empty snapshot can land before any rows have made the table."""
    owner: tuple[str, str] | None
    """Its schema and name today, unless it was dropped."""


class ObservedTable:
    """All of its methods expect an open transaction, unless they only read."""

    def __init__(self, database: SqlConnection, schema: str, table: str) -> None:
        self._database, self._owner = database, (schema, table)
        self._schema, self._own_name = schema, observations_name(table)
        self.name = quoted(schema, self._own_name)

    def exists(self) -> bool:
        literal = self._database.literal
        is_it = f"nspname = {literal(self._schema)} AND relname = {literal(self._own_name)}"
        return bool(self._database.read(_ALL.format(condition=is_it)))

    def notes(self, *, search: bool = False) -> ObservationNotes | None:
        """`search` also looks for those of a table that someone has renamed or moved."""
        if self.exists() and (header := self._header(self.name)) and self._is_ours(header):
            return header.notes
        found = self._search() if search else None
        return found[1].notes if found else None

    def bring_home(self) -> None:
        """Fetch this table's observations from where it was, and send away any other's."""
        if self.notes():
            return
        self.release()
        if found := self._search():
            _move(self._database, found[0], (self._schema, self._own_name))

    def release(self) -> None:
        """The table is gone from this name. If it lives on under another, they go with it."""
        header = self._header(self.name) if self.exists() else None
        if header and self._is_ours(header):
            return
        heir = ObservedTable(self._database, *header.owner) if header and header.owner else None
        if heir and not heir.exists():
            self.move_to(heir)
        else:
            self.drop()

    def create(self, notes: ObservationNotes) -> None:
        columns = ", ".join(f"{name} {kind}" for name, kind in BOOKKEEPING.items())
        later = self._database.later
        later(f"CREATE TABLE {self.name} ({columns}, {OWNER} regclass)")
        # It has no key, and a publication of all tables would refuse its deletes.
        later(f"ALTER TABLE {self.name} REPLICA IDENTITY FULL")
        self.add_index("_bollhav_until, _bollhav_since")
        later(f"INSERT INTO {self.name} (_bollhav_notes) VALUES (NULL)")
        self.save(notes)

    def add_index(self, columns: str) -> None:
        """Under a name that is free in any schema, since the table may move."""
        self._database.later(f"CREATE INDEX {unique_name('bollhav_')} ON {self.name} ({columns})")

    def save(self, notes: ObservationNotes) -> None:
        literal = self._database.literal
        self._database.later(
            f"UPDATE {self.name} SET _bollhav_notes = {literal(notes.to_json())}, "
            f"{OWNER} = to_regclass({literal(quoted(*self._owner))}) WHERE {HEADER}"
        )

    def drop(self) -> None:
        if self.exists():
            self._database.later(f"DROP TABLE {self.name}")

    def move_to(self, other: "ObservedTable") -> None:
        if self.exists():
            other.drop()
            _move(self._database, (self._schema, self._own_name), (other._schema, other._own_name))

    def trade_places(self, other: "ObservedTable") -> None:
        parked = ObservedTable(self._database, self._schema, unique_name(""))
        self.move_to(parked)
        other.move_to(self)
        parked.move_to(other)

    def _is_ours(self, header: ObservedHeader) -> bool:
        return header.owner == self._owner or not header.has_owner

    def _header(self, name: str) -> ObservedHeader | None:
        for notes, has_owner, schema, table in self._database.fetch(
            f"SELECT _bollhav_notes, _bollhav_table IS NOT NULL, nspname, relname FROM "
            f"(SELECT _bollhav_notes, {OWNER} FROM {name} WHERE {HEADER}) AS header "
            f"LEFT JOIN pg_class ON pg_class.oid = {OWNER} "
            "LEFT JOIN pg_namespace n ON n.oid = relnamespace"
        ):
            owner = (schema, table) if table else None
            return ObservedHeader(ObservationNotes.from_json(notes), has_owner, owner)
        return None

    def _search(self) -> tuple[tuple[str, str], ObservedHeader] | None:
        database = self._database
        if not database.value(f"SELECT to_regclass({database.literal(quoted(*self._owner))})"):
            return None
        # Only those with no table beside them, since reading one holds up changes to it.
        tables = database.fetch(_TABLES)
        beside = {(schema, observations_name(table)) for schema, table in tables}
        for schema, name in set(database.fetch(_ALL.format(condition=_OURS))) - beside:
            if (header := self._header(quoted(schema, name))) and header.owner == self._owner:
                return (schema, name), header
        return None


def _move(database: SqlConnection, old: tuple[str, str], new: tuple[str, str]) -> None:
    passing = unique_name("bollhav_")
    database.later(f"ALTER TABLE {quoted(*old)} RENAME TO {passing}")
    database.later(f"ALTER TABLE {quoted(old[0], passing)} SET SCHEMA {quoted(new[0])}")
    database.later(f"ALTER TABLE {quoted(new[0], passing)} RENAME TO {quoted(new[1])}")
