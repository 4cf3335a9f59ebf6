"""The target's table: create it, keep it in line with the model, or start it afresh."""

from typing import NamedTuple

from airflow_bollhav.core.caching import cached_attribute
from airflow_bollhav.core.declaration import evolve, suggest
from airflow_bollhav.core.history import VALIDITY_DEFINITIONS
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.references import quoted, quoted_target
from airflow_bollhav.core.target import Target
from airflow_bollhav.errors import DataError, SchemaError
from airflow_bollhav.state.connection import SqlConnection
from airflow_bollhav.targets.history.given_rows import check_no_validity
from airflow_bollhav.targets.postgres.annotations import annotate
from airflow_bollhav.targets.postgres.column_changes import column_changes, definition
from airflow_bollhav.targets.postgres.ddl import changing, ensure_schema, grants_on, lock_key
from airflow_bollhav.targets.postgres.history.observed_table import ObservedTable
from airflow_bollhav.targets.postgres.index_changes import index_changes
from airflow_bollhav.targets.postgres.layout import Layouts
from airflow_bollhav.targets.postgres.names import check_column_names, unique_name
from airflow_bollhav.targets.postgres.partitions.catalog import marking
from airflow_bollhav.targets.postgres.partitions.upkeep import Partitions
from airflow_bollhav.targets.postgres.side_effects import Cascades, replica_identity_changes

_TABLES = ("r", "p", "f")
_KINDS = {"v": "VIEW", "m": "MATERIALIZED VIEW", "i": "INDEX", "S": "SEQUENCE", "c": "TYPE"}
# to_regclass() may answer from a cache that predates the lock that we just waited for.
_RELATION = """
SELECT oid, relkind::text, has_table_privilege(oid, 'SELECT'), relhasrules OR relrowsecurity,
    relhastriggers
FROM pg_class
WHERE relname = {name} AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = {schema})
"""
_HAS_OWN_TRIGGERS = """
SELECT EXISTS (SELECT FROM pg_trigger WHERE NOT tgisinternal AND (
    tgrelid = {table}::regclass OR tgrelid IN (SELECT relid FROM pg_partition_tree({table}))
))
"""


class CatalogRow(NamedTuple):
    number: int
    kind: str
    may_read: bool
    may_hide_rows: bool
    """Rules can send rows elsewhere, and row security can hide them."""
    may_have_triggers: bool


class PostgresTable:
    """A table or view. All of its methods expect an open transaction."""

    def __init__(self, model: Model, database: SqlConnection, layouts: Layouts) -> None:
        self.model, self.database, self._layouts = model, database, layouts
        self.name = quoted_target(model.target)
        self.schema, literal = model.target.schema_resolved, database.literal
        self._find = _RELATION.format(
            name=literal(model.target.name_resolved), schema=literal(self.schema)
        )
        self.cascades = Cascades(model, database)
        self.observed = ObservedTable(database, self.schema, model.target.name_resolved)
        self._grants: list[tuple[str, str | None]] = []

    def relation(self) -> CatalogRow | None:
        return next(map(CatalogRow._make, self.database.read(self._find)), None)

    def exists(self) -> bool:
        kind = relation.kind if (relation := self.relation()) else None
        if kind and kind not in (("v",) if self.model.is_view else _TABLES):
            found = _KINDS.get(kind, "TABLE")
            raise SchemaError(
                f"{self.model.name} is a {self.model.materialization}, but that name is taken. "
                f"Rename the model or, if what is there may go, run:\nDROP {found} {self.name};"
            )
        return kind is not None

    def number(self) -> int | None:
        return relation.number if (relation := self.relation()) else None

    def holds_rows(self) -> bool | None:
        if not (relation := self.relation()):
            return False
        if not (relation.kind in ("r", "p") and relation.may_read):
            return None
        if self.database.read(f"SELECT FROM {self.name} LIMIT 1"):
            return True
        diverted = relation.may_have_triggers and self.database.read(
            f"SELECT FROM pg_trigger WHERE tgrelid = {relation.number} AND NOT tgisinternal"
        )
        return None if relation.may_hide_rows or diverted else False

    def has_triggers(self) -> bool:
        return bool(
            self.database.value(
                "SELECT relhastriggers OR relhasrules OR relhassubclass FROM pg_class "
                f"WHERE oid = {self.database.literal(self.name)}::regclass"
            )
        )

    @cached_attribute
    def may_skip_rows(self) -> bool:
        """Whether a trigger may take rows elsewhere, so that an INSERT does not count them."""
        table = self.database.literal(self.name)
        return bool(self.database.value(_HAS_OWN_TRIGGERS.format(table=table)))

    def partitions(self) -> Partitions | None:
        return Partitions.find(self.model, self.database, self.claim)

    def claim(self) -> None:
        """Wait until no one else is creating or changing it. Call this before reading it."""
        self.database.later(f"SELECT pg_advisory_xact_lock({lock_key('ddl', self.name)})")

    def claim_if_missing(self) -> bool:
        if self.exists():
            return False
        # One who waited only to find the table there must not hold up the next in line.
        self.database.later("SAVEPOINT bollhav_claim")
        self.claim()
        missing = not self.exists()
        if not missing:
            self.database.later("ROLLBACK TO bollhav_claim")
        self.database.later("RELEASE bollhav_claim")
        return missing

    def bring_in_line(self) -> None:
        target = self.model.target
        check_column_names(self.model, [column.name for column in target.columns])
        if not (target.columns or self.exists()):
            return  # The first result decides, and may be at it for a long time.
        self.claim()
        if not self.exists():
            self._create_declared()
        elif not target.recreate_table:
            columns = column_changes(self.model, self.database, self._layouts)
            if statements := columns + self._key_changes():
                self._run(statements)
            annotate(self.model, self.database)

    def create_from(self, types: dict[str, str]) -> None:
        target = self.model.target
        indexed = [name for index in target.indexes for name in index.columns]
        named = [*target.partition_by, *indexed, *(each.name for each in target.known_columns)]
        check_no_validity(self.model, types)
        if missing := [n for n in named if n not in types and n not in target.added_columns]:
            raise DataError(
                f"{self.model.name}: its result lacks the column {missing[0]!r}, which its Target "
                f"names. Add it to the result.{suggest(missing[0], types)}"
            )
        check_column_names(self.model, types)
        typed = {each.name: definition(each) for each in target.typed_columns}
        self._create([typed.get(name, f"{quoted(name)} {kind}") for name, kind in types.items()])

    def rename_from(self, former: Target) -> None:
        old = PostgresTable(evolve(self.model, target=former), self.database, self._layouts)
        self.claim()
        if old.name == self.name or not old.exists():
            return
        if self.exists():
            raise SchemaError(
                f"{self.model.name} is renamed from {former.declared_name}, but both {old.name} "
                f"and {self.name} exist. Drop the one that may go, or remove renamed_from."
            )
        ensure_schema(self.model, self.database, self.schema)
        # By way of a name of our own, as the old name may be taken in the new schema.
        passing = unique_name("bollhav_renaming_")
        self._run(
            [
                f"ALTER TABLE {old.name} RENAME TO {quoted(passing)}",
                f"ALTER TABLE {quoted(old.schema, passing)} SET SCHEMA {quoted(self.schema)}",
                f"ALTER TABLE {quoted(self.schema, passing)} "
                f"RENAME TO {quoted(self.model.target.name_resolved)}",
            ]
        )
        old.observed.move_to(self.observed)
        if partitions := self.partitions():
            partitions.follow_rename()

    def truncate(self) -> None:
        if self.exists():
            self._run([f"TRUNCATE {self.name}"])

    def recreate(self) -> None:
        """With no declared columns, the table stays away until a result decides them."""
        self.claim()
        if self.exists():
            self._grants = grants_on(self.database, self.name)
            self._run([f"DROP TABLE {self.name}"])
        self.observed.release()
        self._create_declared()

    def grant_again(self, grants: list[tuple[str, str | None]]) -> None:
        columns = self._layouts.of(self.name) if grants else {}
        for statement, column in grants:
            if column is None or column in columns:
                self.database.later(statement)

    def _key_changes(self) -> list[str]:
        model, database = self.model, self.database
        return index_changes(model, database) + replica_identity_changes(model, database)

    def _create_declared(self) -> None:
        if columns := self.model.target.columns:
            self._create([definition(column) for column in columns])

    def _create(self, definitions: list[str]) -> None:
        ensure_schema(self.model, self.database, self.schema)
        if self.model.target.added_columns:
            definitions = [*definitions, *VALIDITY_DEFINITIONS]
        create, target = f"CREATE TABLE {self.name} ({', '.join(definitions)})", self.model.target
        if target.partitioned:
            create += f" PARTITION BY RANGE ({quoted(str(target.time_column))}); "
            create += marking(self.database, self.name)
        with changing(self.model, self.database):
            self.database.later(create)
            for statement in self._key_changes():
                self.database.later(statement)
            self.grant_again(self._grants)
            self._grants = []
        annotate(self.model, self.database)

    def _run(self, statements: list[str]) -> None:
        with changing(self.model, self.database):
            for statement in statements:
                self.database.later(statement)
