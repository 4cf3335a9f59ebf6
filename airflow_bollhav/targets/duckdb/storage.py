"""A model's table or view in a DuckDB file. Each method holds the file only while it runs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import pyarrow as pa

from airflow_bollhav.core.connections import Connections
from airflow_bollhav.core.datasets import Dataset
from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.receipts import Receipt
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.table_identity import TableIdentity
from airflow_bollhav.core.target import DEFAULT_SCHEMA, Target
from airflow_bollhav.core.uncommitted_rows import SqlRows
from airflow_bollhav.errors import DataError
from airflow_bollhav.targets.duckdb.checks import DuckRows
from airflow_bollhav.targets.duckdb.declared_columns import bring_in_line
from airflow_bollhav.targets.duckdb.errors import explaining
from airflow_bollhav.targets.duckdb.file import DuckFile
from airflow_bollhav.targets.duckdb.inserting import in_interval
from airflow_bollhav.targets.duckdb.observed_table import DuckObservations
from airflow_bollhav.targets.duckdb.table import DuckTable
from airflow_bollhav.targets.duckdb.views import checked_query, is_current, prepare_view
from airflow_bollhav.targets.duckdb.write import DuckWrite
from airflow_bollhav.targets.protocol import Load, Storage


class DuckStorage(Storage):
    guarantee = "exactly once: the rows and their receipt share one transaction"

    def __init__(self, model: Model, connections: Connections | None = None) -> None:
        self._model, self._file = model, DuckFile(model)

    def kept_open(self, *, writes: bool) -> AbstractContextManager[object]:
        return self._table(writes=True) if writes else self._existing()

    def prepare(self, run: ModelRun) -> None:
        with self._table(writes=True) as table:
            if self._model.is_view:
                prepare_view(table, run)
                return
            with table.connection.transaction():
                DuckObservations(table).prepare()
                bring_in_line(table)

    def reset(self) -> None:
        with self._table(writes=True) as table, table.connection.transaction():
            table.records.forget_receipts()
            DuckObservations(table).reset()
            if self._model.target.recreate_table:
                table.drop()
            elif table.exists() and self._model.is_table:
                table.connection.execute(f"DELETE FROM {table.name}")

    def expire(self, span: TZInterval) -> None:
        with self._table(writes=True) as table, table.connection.transaction():
            if table.exists() and (
                time := table.columns().get(str(self._model.target.time_column))
            ):
                table.connection.execute(
                    f"DELETE FROM {table.name} WHERE {in_interval(time, span)}"
                )

    def rename_from(self, former: Target) -> None:
        with self._table(writes=True) as table, table.connection.transaction():
            table.rename_from(former)

    def is_defined_as(self, run: ModelRun) -> bool:
        if not self._file.path.exists():
            return False
        with self._table(writes=True) as table:
            return is_current(table, run)

    def identity(self) -> TableIdentity | None:
        with self._existing() as table:
            return TableIdentity(found) if table and (found := table.identity()) else None

    def holds_rows(self) -> bool | None:
        with self._existing() as table:
            if not (table and (found := table.find())):
                return False
            if found.kind != "TABLE":
                return None
            if table.holds():
                return True
            notes = DuckObservations(table).notes()
            return None if notes and notes.emptied else False

    def misfit(self) -> str | None:
        with self._existing() as table:
            return DuckObservations(table).misfit() if table else None

    def receipts(self, interval: TZInterval | None) -> list[Receipt]:
        with self._existing() as table:
            if table and (identity := table.identity()):
                return table.records.receipts(identity, interval)
            return []

    def stored(self, interval: TZInterval | None) -> SqlRows | None:
        with self._existing() as table:
            if not table:
                return None
            table.connection.find_unqualified_names_in(DEFAULT_SCHEMA)
            columns = table.columns()
        time = columns.get(self._model.target.time_column or "")
        where = in_interval(time, interval) if interval and time else "true"
        select = f"SELECT * FROM {table.name} WHERE {where}"
        return SqlRows(select, self._fetch, names=list(columns), dialect=DuckRows)

    def arrow_schema(self) -> pa.Schema | None:
        with self._existing() as table:
            return table and pa.schema((n, each.arrow_type) for n, each in table.columns().items())

    def dataset(self) -> Dataset:
        """As dbt's integration names it, since the standard does not."""
        with self._existing() as table:
            columns = {n: each.sql_type for n, each in table.columns().items()} if table else {}
        path, target = self._file.path, self._model.target
        name = f"{path.stem}.{target.schema_resolved}.{target.name_resolved}"
        return Dataset(f"duckdb://{path}", name, columns)

    def first_rows(
        self, select: str, interval: TZInterval | None, limit: int
    ) -> tuple[list[str], list[tuple[Any, ...]]]:
        if not self._file.path.exists():
            raise DataError(
                f"There is no {self._file.path} yet. Load what {self._model.name} reads."
            )
        with self._table(writes=False) as table, table.connection.transaction(commit=False):
            limited = f"FROM ({checked_query(table, select)}) LIMIT {limit}"
            return table.connection.raw.sql(limited).columns, table.connection.rows(limited)

    def begin(self, load: Load) -> DuckWrite:
        return DuckWrite(load, self._file)

    def _fetch(self, select: str) -> list[tuple[Any, ...]]:
        with self._file.connection(writes=False) as connection:
            connection.find_unqualified_names_in(DEFAULT_SCHEMA)
            return connection.rows(select)

    @contextmanager
    def _table(self, *, writes: bool) -> Iterator[DuckTable]:
        with self._file.connection(writes=writes) as connection, explaining(self._model):
            yield DuckTable(self._model, connection)

    @contextmanager
    def _existing(self) -> Iterator[DuckTable | None]:
        """Looking makes no file."""
        if not self._file.path.exists():
            yield None
            return
        with self._table(writes=False) as table:
            yield table if table.find() else None
