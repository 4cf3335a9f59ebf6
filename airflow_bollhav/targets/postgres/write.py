"""One unit's write, inside the transaction that the engine owns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from typing import TYPE_CHECKING

from airflow_bollhav.core.intervals import TZInterval, label
from airflow_bollhav.core.plurals import counted
from airflow_bollhav.core.receipts import Receipt
from airflow_bollhav.core.uncommitted_rows import SqlRows
from airflow_bollhav.core.writing import Clearing
from airflow_bollhav.errors import DataError, PlanError
from airflow_bollhav.state.ledger import Ledger
from airflow_bollhav.targets.postgres.history.gathering import GatheringLoader
from airflow_bollhav.targets.postgres.inferred_columns import InferredColumns, tells_types
from airflow_bollhav.targets.postgres.late_indexes import indexing_last
from airflow_bollhav.targets.postgres.layout import Layout, Layouts, check_known, subquery
from airflow_bollhav.targets.postgres.loader import Loader
from airflow_bollhav.targets.postgres.names import check_aliases
from airflow_bollhav.targets.postgres.partitions.loading import PartitionLoader
from airflow_bollhav.targets.postgres.piping import nulls_of, source_types
from airflow_bollhav.targets.postgres.query_errors import pointing_at_file
from airflow_bollhav.targets.postgres.refusals import rewording
from airflow_bollhav.targets.postgres.rules import Rules
from airflow_bollhav.targets.postgres.tables import PostgresTable
from airflow_bollhav.targets.postgres.views import define_view
from airflow_bollhav.targets.postgres.written_rows import WrittenRows
from airflow_bollhav.targets.protocol import Load

if TYPE_CHECKING:
    import pyarrow as pa

    from airflow_bollhav.targets.postgres.batches import CopyBatch, Encoder
    from airflow_bollhav.values.source_rows import CopyChunk, SourceRows


class PostgresWrite:
    def __init__(
        self,
        load: Load,
        table: PostgresTable,
        layouts: Layouts,
        encoder: Callable[[], Encoder],
        ledger: Ledger | None,
    ) -> None:
        self._ledger = ledger
        self._load, self._table, self._layouts, self._encoder = load, table, layouts, encoder
        self._model, self._database = table.model, table.database
        self._rules = Rules(self._model, load.interval)
        self._written = WrittenRows(table, self._rules)
        self._loader = Loader(self._database, self._rules, self._written)
        if self._model.target.keeps_observations:
            self._loader = GatheringLoader(load, table, layouts, self._rules, self._written)
        elif self._model.target.partitioned:
            self._loader = PartitionLoader(load, table, self._rules, self._written)
        self._inferred = None if self._model.target.columns else InferredColumns(table, layouts)
        self._must_drop = load.clearing is Clearing.EVERYTHING and self._model.target.recreate_table
        self._began = self._cleared = self._failed = self._is_new = False
        self.rows = 0

    def write(self, result: object) -> None:
        from airflow_bollhav.values.source_rows import SourceRows

        with self._writing():
            if isinstance(result, SourceRows):
                self._write_source(result)
            else:
                self._write_frames(result)

    def write_query(self, select: str) -> None:
        in_file = pointing_at_file(self._model, self._load.interval)
        with self._writing(), in_file, rewording(self._model):
            if self._model.is_view:
                define_view(self._table, select)
                check_aliases(self._model, select, self._layouts.of(self._table.name))
                return
            self._rules.by_hand = False
            query = subquery(select)
            if not self._inferred:
                self._recreate_once()
            result = self._layouts.of(query)
            check_aliases(self._model, select, result)
            if self._inferred:
                if self._needs_table():
                    self._recreate_once()
                    self._inferred.create_for_query(result)
                    self._is_new = True
                else:
                    self._rules.check_table(self._inferred.follow_query(result))
            layout = self._clear()
            check_known(self._model, result, layout)
            self._rules.check_present(result)
            self.rows += self._loader.select(query, result, layout)

    def written(self) -> SqlRows | None:
        self._database.begin()
        self._settle()
        return self._written.rows() if self._cleared or self._table.exists() else None

    def commit(self, receipt: Receipt) -> None:
        if self._failed:
            raise DataError(
                f"{self._model.name}: a write failed partway and its error was caught, so the "
                "interval is rolled back. Let that error rise."
            )
        self.finish()
        if self._ledger:
            self._database.begin()
            self._ledger.add(receipt)
            self._database.commit()

    def finish(self) -> None:
        """Land the rows that were gathered. For a write with no receipt, in place of `commit`."""
        self._settle()
        self._loader.finish()

    def close(self) -> None:
        """The engine's rollback discards everything, the staging table included."""
        self._loader.close()

    def _settle(self) -> None:
        if self._began and not self._failed:
            self._loader.settle()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._database.begin()
        self._began = True
        failed_before, self._failed = self._failed, True
        yield
        self._failed = failed_before

    def _write_frames(self, result: object) -> None:
        from airflow_bollhav.values.frames import batches

        stream = batches(result, self._model.name, views=True)
        # A reader's first query comes before our locks, in case it reads this very table.
        head = list(islice(stream, 1))
        if not self._inferred:
            self._recreate_once()
            copy = self._loader.copy_frame if hasattr(result, "shape") else self._loader.copy
            copy(self._encoded(chain(head, stream), self._clear()))
        else:
            self._write_inferred(self._inferred, chain(head, stream))

    def _write_source(self, rows: SourceRows) -> None:
        binary = rows.binary if self._database.conn.info.encoding == "utf-8" else None
        first = None if binary else next(rows)
        types, kept = source_types(self._database, rows)
        is_new = self._follow_source(rows, types, first)
        is_late = is_new and not (self._rules.key or self._model.target.partitioned)
        with indexing_last(self._table) if is_late else nullcontext():
            if binary:
                self._pipe(rows.chunks(kept), types)
            else:
                self._write_frames(chain([first], rows))

    def _pipe(self, chunks: Iterator[CopyChunk], types: dict[str, str]) -> None:
        self._recreate_once()
        result, layout = self._layouts.of(nulls_of(types)), self._clear()
        check_known(self._model, result, layout)
        self._rules.check_present(result)
        with rewording(self._model):
            self.rows += self._loader.pipe(chunks, types, result, layout)

    def _follow_source(
        self, rows: SourceRows, types: dict[str, str], first: pa.RecordBatch | None
    ) -> bool:
        """Make or alter the table for the source's columns, and tell whether it was made."""
        if not self._inferred:
            return False
        if not (is_new := self._needs_table()):
            self._inferred.follow_source(rows, types)
        elif first or len(types) == len(rows.columns):  # With no row, only types make a table.
            self._recreate_once()
            self._inferred.create_for_source(list(rows.columns), types, first)
        else:
            return False
        self._rules.check_table(self._layouts.of(self._table.name))
        return is_new

    def _encoded(self, stream: Iterator[pa.RecordBatch], layout: Layout) -> Iterator[CopyBatch]:
        encoder, utf8 = self._encoder(), self._database.conn.info.encoding == "utf-8"
        for batch in stream:
            if encoded := encoder.encode(batch, layout, self._rules, self.rows, utf8=utf8):
                self.rows += batch.num_rows
                yield encoded

    def _write_inferred(self, columns: InferredColumns, stream: Iterator[pa.RecordBatch]) -> None:
        """Copy until a batch needs the table changed, change it, and go on from there."""
        if self._needs_table():
            first = next((each for each in stream if tells_types(self._model, each)), None)
            if first is not None:
                self._recreate_once()
                columns.create_for_batch(first)
                stream = chain([first], stream)
            elif not self._table.exists():
                return
        stream = (batch for batch in stream if batch.num_rows)
        waiting = list(islice(stream, 1))
        if not waiting:  # DELETE would fail less clearly on a time column of text.
            self._rules.check_table(self._layouts.of(self._table.name))
            self._clear()

        def while_they_fit(layout: Layout) -> Iterator[pa.RecordBatch]:
            yield waiting.pop()
            for batch in stream:
                if columns.changes_for(batch, layout):
                    waiting.append(batch)
                    return
                yield batch

        while waiting:
            if self._cleared:
                self._loader.flush()
            self._rules.check_table(columns.follow_batch(waiting[0], self._written))
            layout = self._clear()
            self._loader.copy(self._encoded(while_they_fit(layout), layout))

    def _needs_table(self) -> bool:
        """Whether this result decides the columns. If so, other units wait for our commit."""
        if self._must_drop or self._table.claim_if_missing():
            return True
        self._loader.make_room()
        return False

    def _recreate_once(self) -> None:
        if self._must_drop:
            self._must_drop = False
            self._table.recreate()

    def _clear(self) -> Layout:
        """Remove what the unit replaces, the first time, and give the table's live columns."""
        if self._cleared:
            return self._loader.takes(self._layouts.of(self._table.name))
        clearing, bounds = self._load.clearing, self._rules.bounds
        self._loader.make_room()
        with rewording(self._model):
            if clearing is Clearing.NOTHING and bounds:
                self._check_vacant(bounds)
                self._written.begin_alone(self._loader.rows_of(bounds))
            elif clearing is Clearing.NOTHING:
                self._written.begin_among_others()
            elif clearing is Clearing.INTERVAL and bounds:
                condition = self._loader.rows_of(bounds)
                self._table.cascades.check_delete(condition)
                self._loader.delete(condition)
                self._written.begin_alone(condition)
            elif clearing is Clearing.EVERYTHING:
                if not self._is_new:
                    self._delete_all()
                self._written.begin_alone("true")
            else:
                raise PlanError(
                    f"{self._model.name} replaces its rows by time, but was given no interval. "
                    "Pass since and until."
                )
            layout = self._layouts.of(self._table.name)
        self._rules.check_table(layout)
        self._cleared = True
        return self._loader.takes(layout)

    def _check_vacant(self, bounds: TZInterval) -> None:
        condition = self._loader.rows_of(bounds)
        if self._database.value(
            f"SELECT EXISTS (SELECT FROM {self._table.name} WHERE {condition})"
        ):
            raise PlanError(
                f"{self._model.name} has rows in {label(bounds, self._model.zone)} that state "
                "knows nothing of, so appending could duplicate them. Run that window with since "
                "and until to replace them, or with mark_applied to keep them."
            )

    def _delete_all(self) -> None:
        self._table.cascades.check_delete("true")
        # Unlike TRUNCATE, this lets readers go on seeing the old rows until the commit.
        deleted = self._database.execute(f"DELETE FROM {self._table.name}").rowcount
        if (known := self._load.known_rows) is not None and deleted > known:
            raise PlanError(
                f"{self._model.name} is emptied at each load, but its table holds "
                f"{counted(deleted, 'row')} and earlier loads account for only {known:,}. If the "
                "others may go, set truncate_table=True on its Target."
            )
