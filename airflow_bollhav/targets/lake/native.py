"""Tables in a Spark session that has the Delta or Iceberg jars and catalog."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from airflow_bollhav.core.model import Model
from airflow_bollhav.core.receipts import Receipt
from airflow_bollhav.core.target import Database
from airflow_bollhav.errors import SchemaError
from airflow_bollhav.targets.lake.base import FileTable, note
from airflow_bollhav.targets.lake.committing import Pending
from airflow_bollhav.targets.lake.engines import engine_for
from airflow_bollhav.targets.lake.files import Snapshot
from airflow_bollhav.targets.lake.places import Store, for_spark
from airflow_bollhav.targets.lake.schemas import makes_folders
from airflow_bollhav.targets.lake.selections import spark_name

if TYPE_CHECKING:
    import polars

NOTE_PROPERTY = "bollhav.note"


class SparkTable(ABC):
    def __init__(self, files: FileTable, session: Any, model: Model | None) -> None:
        self._files, self._target = files, files.target
        self._session, self._model = session, model
        self._engine = engine_for(session, Store())

    @property
    def location(self) -> str:
        return self._files.location

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def _load(self) -> Any: ...

    @abstractmethod
    def _save(self, frame: Any, *, folders: list[str] | None, where: str | None, text: str) -> None:
        """With `folders`, create or replace the table. Else replace `where`, or only append."""

    def to_spark(self) -> Any:
        if not self.exists():
            raise SchemaError(
                f"Spark's catalog has no table {self._target.full_name}. Run the model that "
                "writes it, or correct its name."
            )
        return self._load()

    def to_polars(self) -> "polars.LazyFrame":
        return self._files.to_polars()

    def to_pandas(self) -> Any:
        return self._files.to_pandas()

    def keys(self, columns: Sequence[str]) -> set[tuple[Any, ...]]:
        return self._engine.distinct(self._load(), columns) if self.exists() else set()

    def partition_values(self, column: str) -> list[Any]:
        return sorted(value for (value,) in self.keys([column]) if value is not None)

    def snapshot(self) -> Snapshot | None:
        if not self.exists():
            return None
        schema = self._engine.schema_of(self._load())
        return Snapshot(schema=schema, folders=[], is_empty=False, list_files=list)

    def publish(self, frame: Any, pending: Pending, receipt: Receipt) -> None:
        assert self._model
        schema, text = self._engine.schema_of(frame), note(receipt)
        if pending.everything or not self.exists():
            by = self._target.partition_by or filter(None, [self._target.partitioned_by])
            folders = [name for name in by if makes_folders(schema.field(name).type)]
            self._save(frame, folders=folders, where=None, text=text)
        else:
            where = " OR ".join(each.sql for each in pending.replaced(self._model, schema))
            self._save(frame, folders=None, where=where or None, text=text)


class _Delta(SparkTable):
    def exists(self) -> bool:
        if self._name:
            return bool(self._session.catalog.tableExists(self._name))
        return any(self._files.store.entries(f"{self.location}/_delta_log"))

    def _load(self) -> Any:
        reader = self._session.read.format("delta")
        return reader.table(self._name) if self._name else reader.load(for_spark(self.location))

    def _save(self, frame: Any, *, folders: list[str] | None, where: str | None, text: str) -> None:
        writer = frame.write.format("delta").option("userMetadata", text)
        if folders is not None:
            writer = writer.mode("overwrite").option("overwriteSchema", "true").partitionBy(folders)
        else:
            writer = writer.mode("overwrite" if where else "append").option("mergeSchema", "true")
            writer = writer.option("replaceWhere", where) if where else writer
        if self._name:
            if schema := self._name.rpartition(".")[0]:
                self._session.sql(f"CREATE SCHEMA IF NOT EXISTS {schema}")
            writer.saveAsTable(self._name)
        else:
            writer.save(for_spark(self.location))

    @property
    def _name(self) -> str | None:
        target = self._target
        if not (given := (target.extra or {}).get("spark_table")):
            return None
        *qualifiers, table = given.split(".")
        if target.schema_suffix:
            qualifiers[-1:] = [target.suffixed(qualifiers[-1] if qualifiers else "default")]
        table += target.name_resolved.removeprefix(target.name)
        return ".".join(map(spark_name, (*qualifiers, table)))


class _Iceberg(SparkTable):
    def exists(self) -> bool:
        return bool(self._session.catalog.tableExists(self._name))

    def _load(self) -> Any:
        return self._session.table(self._name)

    def _save(self, frame: Any, *, folders: list[str] | None, where: str | None, text: str) -> None:
        from pyspark.sql import functions

        writer = frame.writeTo(self._name).option(f"snapshot-property.{NOTE_PROPERTY}", text)
        if folders is not None:
            self._session.sql(f"CREATE NAMESPACE IF NOT EXISTS {self._namespace}")
            columns = [functions.col(spark_name(name)) for name in folders]
            writer = writer.partitionedBy(*columns) if columns else writer
            writer.using("iceberg").createOrReplace()
        elif where:
            writer.overwrite(functions.expr(where))
        else:
            writer.append()

    @property
    def _namespace(self) -> str:
        parts = (self._target.catalog or "spark_catalog", *self._target.schema_resolved.split("."))
        return ".".join(map(spark_name, parts))

    @property
    def _name(self) -> str:
        return f"{self._namespace}.{spark_name(self._target.name_resolved)}"


def native_table(files: FileTable, session: Any, model: Model | None = None) -> SparkTable | None:
    """The table through the session's own catalog, if it has one for this format."""
    if session is None:
        return None

    def mentions(word: str, *settings: str) -> bool:
        return any(word in (session.conf.get(name, None) or "").lower() for name in settings)

    target, default = files.target, "spark.sql.catalog.spark_catalog"
    on_delta = "spark.sql.extensions", default, "spark.sql.sources.default"
    if target.database is Database.DELTA and mentions("delta", *on_delta):
        return _Delta(files, session, model)
    catalog = f"spark.sql.catalog.{target.catalog}" if target.catalog else default
    if target.database is Database.ICEBERG and mentions("iceberg", catalog):
        return _Iceberg(files, session, model)
    return None
