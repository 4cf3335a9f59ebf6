"""One unit's changes to the table, inside an open transaction."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

import pyarrow as pa

from airflow_bollhav.core.intervals import label
from airflow_bollhav.core.plurals import counted
from airflow_bollhav.core.references import quoted
from airflow_bollhav.core.writing import Clearing
from airflow_bollhav.errors import DataError, PlanError
from airflow_bollhav.targets.duckdb import inserting
from airflow_bollhav.targets.duckdb.columns import NULL_TYPE, Columns, columns_of
from airflow_bollhav.targets.duckdb.fitting import Fitter
from airflow_bollhav.targets.duckdb.inferred_columns import FollowingColumns
from airflow_bollhav.targets.duckdb.spool import Spool
from airflow_bollhav.targets.duckdb.table import DuckTable
from airflow_bollhav.targets.duckdb.views import checked_query
from airflow_bollhav.targets.postgres.layout import listed
from airflow_bollhav.targets.postgres.rules import Rules
from airflow_bollhav.targets.protocol import Load
from airflow_bollhav.values.refusals import sensitive_columns
from airflow_bollhav.values.source_rows import SourceRows

INSERT_BYTES = 128 * 2**20
"""DuckDB writes large inserts straight to the file, and on all cores."""


class DuckLoader:
    """Columns change before any row does, since DuckDB 1 cannot commit the other order."""

    def __init__(self, load: Load, table: DuckTable, folder: Path) -> None:
        self._load, self._table, self._folder = load, table, folder
        self._model, self._connection = table.model, table.connection
        self._rules = Rules(self._model, load.interval)
        self._keys = inserting.unique_keys(self._model.target)
        self._columns: Columns = {}
        self._own: str | None = None
        """The condition that finds the unit's rows, if they have a part of the table alone."""
        self._staged: list[str] = []
        """If not, the temporary tables that they came through."""

    def load_batches(self, batches: Spool, source: SourceRows | None) -> None:
        self._start_table()
        if not self._model.target.columns:
            FollowingColumns(self._table).follow_batches(batches, source)
            if not self._table.exists():
                return
        fitter = self._clear()

        def named() -> Iterator[pa.RecordBatch]:
            for batch in filter(len, batches):
                fitter.check_names(batch.schema.names)
                yield batch

        # Each insert ends with all cores but one idle, so cut only to save memory.
        most_bytes = math.inf if batches.is_held_anyway else INSERT_BYTES
        for rows in _gathered(fitter.fitted(named()), most_bytes):
            with self._connection.viewing("bollhav_given", rows):
                self._insert("bollhav_given", rows.schema.names)
        self._check_keys()

    def load_query(self, select: str) -> int:
        """Only the columns that need a cast or have a rule leave DuckDB, as frames' do."""
        connection, select = self._connection, checked_query(self._table, select)
        result = columns_of(connection, select, self._model.zone)
        self._start_table()
        if not self._model.target.columns:
            FollowingColumns(self._table).follow_query(result)
        fitter, source = self._clear(), "temp.bollhav_result"
        fitter.check_names(names := list(result))
        rows: int = connection.value(f"CREATE TEMP TABLE bollhav_result AS FROM ({select})")
        cast = [
            n for n in names if result[n].sql_type not in (self._columns[n].sql_type, NULL_TYPE)
        ]
        if looked_at := [name for name in names if name in cast or fitter.has_rule(name)]:
            with closing(Spool(self._folder)) as spool:
                spool.extend(connection.batches(f"SELECT {listed(looked_at)} FROM {source}"))
                fitted = fitter.fitted(spool)
                if cast and rows:
                    source = self._with_cast_columns(source, cast, fitted)
                else:
                    sum(map(len, fitted))
        if rows:
            self._insert(source, names)
            self._check_keys()
        return rows

    def settle(self) -> None:
        """No more rows will come."""

    def own_rows(self) -> str:
        """A SELECT of the unit's rows, as the table has them."""
        table = self._table.name
        if self._own:
            return f"SELECT * FROM {table} WHERE {self._own}"
        parts = [f"FROM {table} WHERE false", *(f"FROM {each}" for each in self._staged)]
        given = " UNION ALL BY NAME ".join(parts)
        return (
            inserting.with_keys_of(table, given, self._rules.key) if self._rules.upserts else given
        )

    def _start_table(self) -> None:
        target = self._model.target
        if self._load.clearing is Clearing.EVERYTHING and target.recreate_table:
            self._table.drop()
        if target.columns and not self._table.exists():
            self._table.create()

    def _clear(self) -> Fitter:
        model, table, clearing = self._model, self._table, self._load.clearing
        self._columns = table.columns()
        fitter = Fitter(self._connection, self._rules, self._columns)
        if clearing is Clearing.EVERYTHING:
            self._own = "true"
        elif bounds := self._rules.bounds:
            self._own = inserting.in_interval(self._columns[self._rules.time_column], bounds)
            if clearing is Clearing.NOTHING and table.holds(self._own):
                raise PlanError(
                    f"{model.name} has rows in {label(bounds, model.zone)} that state knows "
                    "nothing of, so appending could duplicate them. Run that window with since "
                    "and until to replace them, or with mark_applied to keep them."
                )
        elif clearing is Clearing.INTERVAL:
            raise PlanError(
                f"{model.name} replaces its rows by time, but was given no interval. Pass since "
                "and until."
            )
        if clearing is not Clearing.NOTHING:
            deleted = self._connection.value(f"DELETE FROM {table.name} WHERE {self._own}")
            if (known := self._load.known_rows) is not None and deleted > known:
                raise PlanError(
                    f"{model.name} is emptied at each load, but its table holds "
                    f"{counted(deleted, 'row')} and earlier loads account for only {known:,}. If "
                    "the others may go, set truncate_table=True on its Target."
                )
        return fitter

    def _with_cast_columns(
        self, source: str, names: list[str], fitted: Iterable[pa.RecordBatch]
    ) -> str:
        types = ", ".join(f"{quoted(name)} {self._columns[name].sql_type}" for name in names)
        self._connection.execute(f"CREATE TEMP TABLE bollhav_cast ({types})")
        for rows in _gathered((batch.select(names) for batch in fitted), INSERT_BYTES):
            with self._connection.viewing("bollhav_given", rows):
                self._connection.execute("INSERT INTO temp.bollhav_cast FROM bollhav_given")
        replaced = ", ".join(f"c.{quoted(name)} AS {quoted(name)}" for name in names)
        joined = f"{source} AS r POSITIONAL JOIN temp.bollhav_cast AS c"
        return f"(SELECT r.* REPLACE ({replaced}) FROM {joined})"

    def _insert(self, source: str, names: list[str]) -> None:
        rules, execute = self._rules, self._connection.execute
        casts = (f"{quoted(n)}::{self._columns[n].sql_type} AS {quoted(n)}" for n in names)
        select = f"SELECT {', '.join(casts)} FROM {source}"
        if rules.key:
            select = inserting.last_of_each_key(rules, f"({select})")
        if rules.upserts or (not self._own and (self._keys or self._model.checks)):
            self._staged.append(staged := f"temp.bollhav_staged_{len(self._staged)}")
            execute(f"CREATE TEMP TABLE {staged} AS {select}")
            select = f"FROM {staged}"
        if rules.upserts:
            execute(inserting.upsert(rules, staged, names))
        else:
            execute(f"INSERT INTO {self._table.name} BY NAME {select}")

    def _check_keys(self) -> None:
        for key in self._keys:
            rows = inserting.with_keys_of(self._table.name, self.own_rows(), key)
            repeated = (
                f"SELECT {listed(key)} FROM ({rows}) GROUP BY ALL HAVING count(*) > 1 LIMIT 1"
            )
            for values in self._connection.rows(repeated):
                is_shown = sensitive_columns(self._model).isdisjoint(key)
                shown = f" = ({', '.join(map(str, values))})" if is_shown else ""
                raise DataError(
                    f"{self._model.name}: its table would hold the key ({', '.join(key)}){shown} "
                    "twice. Remove the duplicate, or upsert on that key."
                )


def _gathered(batches: Iterable[pa.RecordBatch], most_bytes: float) -> Iterator[pa.Table]:
    """Runs of batches with one schema, in tables of bounded size."""
    for _, alike in groupby(batches, lambda batch: batch.schema):
        run, size = [], 0
        for batch in alike:
            run.append(batch)
            if (size := size + batch.nbytes) >= most_bytes:
                yield pa.Table.from_batches(run)
                run, size = [], 0
        if run:
            yield pa.Table.from_batches(run)
