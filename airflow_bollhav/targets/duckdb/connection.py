"""One connection to an open file, in a model's zone."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta, tzinfo
from typing import Any

import pyarrow as pa

from airflow_bollhav.core.extras import import_extra
from airflow_bollhav.errors import DefinitionError

duckdb = import_extra("duckdb", "duckdb")


def literal(text: str | None) -> str:
    return "NULL" if text is None else "'" + text.replace("\0", "").replace("'", "''") + "'"


class DuckConnection:
    def __init__(self, raw: Any, zone: tzinfo) -> None:
        self.raw = raw
        # Without the last, an unknown table's name would be looked for among Python's variables.
        settings = "SET Calendar = 'gregorian'; SET python_enable_replacements = false"
        try:
            self.execute(f"SET TimeZone = {literal(_zone_name(zone))}; {settings}")
        except duckdb.NotImplementedException:
            raise DefinitionError(
                f"DuckDB {duckdb.__version__} does not know the zone {zone}. Give the model a "
                "named one, such as Asia/Kolkata, or upgrade DuckDB."
            ) from None

    def execute(self, statement: str) -> None:
        self.raw.execute(statement)

    def fetch(self, statement: str) -> list[tuple[Any, ...]]:
        rows: list[tuple[Any, ...]] = self.raw.execute(statement).fetchall()
        return rows

    def value(self, statement: str) -> Any:
        return next((row[0] for row in self.fetch(statement)), None)

    def rows(self, select: str) -> list[tuple[Any, ...]]:
        """For users' values. They go by Arrow, since DuckDB's own way to a zoned time is pytz."""
        table = self.raw.sql(select).to_arrow_table()
        return list(zip(*(each.to_pylist() for each in table.columns), strict=True))

    def batches(self, select: str) -> Iterator[pa.RecordBatch]:
        yield from pa.RecordBatchReader.from_stream(self.raw.sql(select))

    def find_unqualified_names_in(self, schema: str) -> None:
        known = "SELECT 1 FROM duckdb_schemas() WHERE database_name = current_database()"
        if self.fetch(f"{known} AND schema_name = {literal(schema)}"):
            self.execute(f"SET search_path = {literal(f'main,{schema}')}")

    @contextmanager
    def viewing(self, name: str, table: pa.Table) -> Iterator[None]:
        self.raw.register(name, table)
        yield
        self.raw.unregister(name)  # After an error, the rollback removes it.

    @contextmanager
    def transaction(self, *, commit: bool = True) -> Iterator[None]:
        self.execute("BEGIN")
        try:
            yield
        except BaseException:
            self.execute("ROLLBACK")
            raise
        self.execute("COMMIT" if commit else "ROLLBACK")


def _zone_name(zone: tzinfo) -> str:
    if key := getattr(zone, "key", None):
        return str(key)
    minutes = (zone.utcoffset(None) or timedelta()) // timedelta(minutes=1)
    hours, rest = divmod(abs(minutes), 60)
    if rest:  # Only DuckDB 2 knows these.
        return f"GMT{'-' if minutes < 0 else '+'}{hours:02}:{rest:02}"
    return f"Etc/GMT{-minutes // 60:+}" if minutes else "UTC"  # These names count westward.
