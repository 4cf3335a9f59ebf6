"""A model's table or view in Postgres."""

from functools import cache
from typing import TYPE_CHECKING, Any

import psycopg

from airflow_bollhav.core.datasets import Dataset, in_postgres
from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.receipts import Receipt
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.table_identity import TableIdentity
from airflow_bollhav.core.target import Target
from airflow_bollhav.core.uncommitted_rows import SqlRows
from airflow_bollhav.errors import BollhavError, ColumnChangedError, QueryError
from airflow_bollhav.state.connection import SqlConnection
from airflow_bollhav.state.ledger import Ledger
from airflow_bollhav.state.naming import state_schema
from airflow_bollhav.state.schema import StateSchema
from airflow_bollhav.targets.postgres.bounds import within
from airflow_bollhav.targets.postgres.ddl import ensure_schema
from airflow_bollhav.targets.postgres.history import upkeep
from airflow_bollhav.targets.postgres.inferred_columns import InferredColumns
from airflow_bollhav.targets.postgres.layout import Layouts, subquery
from airflow_bollhav.targets.postgres.names import staging_schema
from airflow_bollhav.targets.postgres.partitions import rearranging
from airflow_bollhav.targets.postgres.query_errors import complaint, pointing_at_file
from airflow_bollhav.targets.postgres.refusals import rewording
from airflow_bollhav.targets.postgres.tables import PostgresTable
from airflow_bollhav.targets.postgres.views import is_current, prepare_view
from airflow_bollhav.targets.postgres.write import PostgresWrite
from airflow_bollhav.targets.protocol import Load, Storage

if TYPE_CHECKING:
    from airflow_bollhav.targets.postgres.batches import Encoder


class PostgresStorage(Storage):
    """With a `ledger` of its own, it commits by itself. Without, state's commit takes its rows."""

    guarantee = "exactly once: an interval's rows and its ledger entry share one transaction"

    def __init__(self, model: Model, database: SqlConnection, ledger: Ledger | None = None) -> None:
        self._model, self._database, self._ledger = model, database, ledger
        self._layouts = Layouts(model, database)
        self._encoder = cache(_new_encoder)
        self._table = PostgresTable(model, database, self._layouts)
        self._numbering: tuple[str, int] | None = None

    def prepare(self, run: ModelRun) -> None:
        model, database = self._model, self._database
        schemas = [] if self._table.number() else [self._table.schema]
        schemas += [staging_schema(model.target)] * model.target.stage
        for schema in schemas:  # Other models wait for a new schema, so it commits on its own.
            with database.transaction():
                ensure_schema(model, database, schema)
        with database.transaction():
            if model.is_table:
                upkeep.prepare_observations(self._table)
                self._table.bring_in_line()
                if partitions := self._table.partitions():
                    partitions.make_room_ahead(run.intervals)
                return
            prepare_view(self._table, run)

    def reset(self) -> None:
        with self._database.transaction():
            if self._model.target.recreate_table:
                self._table.recreate()
            elif self._table.holds_rows() is not False:
                self._table.truncate()
            if self._model.is_table:
                upkeep.start_afresh(self._table)
            if self._ledger:
                self._ledger.forget()

    def expire(self, span: TZInterval) -> None:
        table, condition = self._table, within(str(self._model.target.time_column), span)
        with self._database.transaction(), rewording(self._model):
            if not table.exists():
                return
            table.cascades.check_delete(condition)
            if partitions := table.partitions():
                partitions.expire(span)
            else:
                self._database.execute(f"DELETE FROM {table.name} WHERE {condition}")

    def is_misarranged(self) -> bool:
        return bool(rearranging.misarranged(self._table))

    def rearrange(self) -> None:
        with self._database.transaction():
            rearranging.rearrange(self._table)

    def rename_from(self, former: Target) -> None:
        with self._database.transaction():
            self._table.rename_from(former)

    def is_defined_as(self, run: ModelRun) -> bool:
        with self._database.transaction():
            return is_current(self._database, run)

    def fits_query(self, select: str) -> bool | None:
        database = self._database
        with database.transaction():
            database.execute("SAVEPOINT bollhav_fit")  # So as to keep no lock, and no error.
            try:
                if self._table.exists():
                    result = self._layouts.of(subquery(select))
                    InferredColumns(self._table, self._layouts).check_query(result)
            except (psycopg.Error, BollhavError) as error:
                if database.is_broken:
                    raise
                # Any other fault is for the unit to report.
                return False if isinstance(error, ColumnChangedError) else None
            finally:
                database.later("ROLLBACK TO bollhav_fit; RELEASE bollhav_fit")
        return True

    def identity(self) -> TableIdentity | None:
        if (number := self._table.number()) is None:
            return None
        if self._numbering is None:
            found = StateSchema(self._database, state_schema(self._model.target)).format
            if not found.database_id:
                return TableIdentity("", number)
            self._numbering = found.database_id, found.numbering
        return TableIdentity(self._numbering[0], number, self._numbering[1])

    def last_written(self) -> TableIdentity | None:
        name, number = self._layouts.last_asked
        if not (self._numbering and name == self._table.name):
            return None
        return TableIdentity(self._numbering[0], number, self._numbering[1])

    def holds_rows(self) -> bool | None:
        return upkeep.holds_rows(self._table)

    def misfit(self) -> str | None:
        return upkeep.misfit(self._table) or rearranging.partitioning_misfit(self._table)

    def receipts(self, interval: TZInterval | None) -> list[Receipt]:
        return self._ledger.receipts(interval) if self._ledger else []

    def stored(self, interval: TZInterval | None) -> SqlRows | None:
        """This opens a read-only transaction, which the caller ends."""
        database, column = self._database, self._model.target.time_column
        database.rollback()
        if self._table.number() is None:
            return None
        database.begin()
        database.later("SET TRANSACTION READ ONLY")
        where = within(column, interval) if interval and column else "true"
        select = f"SELECT * FROM {self._table.name} WHERE {where}"

        def fetch(statement: str) -> list[tuple[Any, ...]]:
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else []

        return SqlRows(select, fetch, names=list(self._layouts.of(self._table.name)))

    def dataset(self) -> Dataset:
        """From the catalog, which waits for no one's lock on the table."""
        database, target = self._database, self._model.target
        schema, name = target.schema_resolved, target.name_resolved
        columns = database.fetch(
            "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute "
            "JOIN pg_class ON attrelid = pg_class.oid "
            "JOIN pg_namespace ON relnamespace = pg_namespace.oid "
            f"WHERE nspname = {database.literal(schema)} AND relname = {database.literal(name)} "
            "AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
        )
        return in_postgres(database.conn.info, schema, name, dict(columns))

    def first_rows(
        self, select: str, interval: TZInterval | None, limit: int
    ) -> tuple[list[str], list[tuple[Any, ...]]]:
        model, database = self._model, self._database
        database.begin()
        database.later("SET TRANSACTION READ ONLY")
        try:
            with pointing_at_file(model, interval), rewording(model):
                cursor = database.execute(f"SELECT * FROM {subquery(select)} LIMIT {limit}")
        except psycopg.Error as error:
            raise QueryError(f"{model._declared_at}: {complaint(model, error)}") from None
        return [column.name for column in cursor.description or ()], cursor.fetchall()

    def begin(self, load: Load) -> PostgresWrite:
        self._layouts.last_asked = "", 0
        return PostgresWrite(load, self._table, self._layouts, self._encoder, self._ledger)


def _new_encoder() -> "Encoder":
    """A query's rows never leave the server, so only frames pay for loading Arrow."""
    from airflow_bollhav.targets.postgres.batches import Encoder

    return Encoder()
