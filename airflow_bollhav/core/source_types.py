"""Descriptions of a model's inputs, for its reader and for lineage."""

from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic.dataclasses import dataclass

from airflow_bollhav.core.declaration import CHECKED, Declaration
from airflow_bollhav.errors import DefinitionError

if TYPE_CHECKING:
    import polars


class SourceType(Declaration):
    kind: ClassVar[str]


@dataclass(frozen=True, config=CHECKED)
class SourceModel(SourceType):
    """A table or view: another model, or one that someone else keeps."""

    kind: ClassVar[str] = "model"
    schema: str | None = None
    catalog: str | None = None
    dsn_env_var: str | None = None
    read_query: str | None = None
    partitioned_by: str | None = None
    infer_schema_length: int | None = None
    extra: dict[str, Any] | None = field(default_factory=dict)


@dataclass(frozen=True, config=CHECKED)
class SourceFile(SourceType):
    kind: ClassVar[str] = "file"
    path: str | Path | None = None
    encoding: str | None = None
    separator: str | None = None
    infer_schema_length: int | None = None
    remove_top_rows: int = 0
    archive_folder: str | Path | None = None
    dateformat: str | None = None
    file_ending: str | None = None
    extra: dict[str, Any] | None = field(default_factory=dict)


@dataclass(frozen=True, config=CHECKED)
class SourceApi(SourceType):
    kind: ClassVar[str] = "api"
    base_url: str | None = None
    extra: dict[str, Any] | None = field(default_factory=dict)


@dataclass(frozen=True, config=CHECKED)
class SourceSftp(SourceType):
    kind: ClassVar[str] = "sftp"
    path: str | Path | None = None
    hostname: str | None = None
    extra: dict[str, Any] | None = field(default_factory=dict)


@dataclass(frozen=True, config=CHECKED)
class SourceHardcoded(SourceType):
    """Rows written out in the model's file, as dicts or as a query."""

    kind: ClassVar[str] = "hardcoded"
    rows: list[dict[str, Any]] | None = None
    sql: str | None = None
    extra: dict[str, Any] | None = field(default_factory=dict)

    def __post_init__(self) -> None:
        if (self.rows is None) == (self.sql is None):
            raise DefinitionError("SourceHardcoded needs exactly one of rows= and sql=.")

    def to_dataframe(self, conn: Any = None) -> "polars.DataFrame":
        import polars

        if self.sql is None:
            return polars.DataFrame(self.rows, infer_schema_length=None)
        if conn is None:
            raise DefinitionError("SourceHardcoded(sql=...) needs a connection. Pass conn=.")
        frame: polars.DataFrame = polars.read_database(self.sql, conn, infer_schema_length=None)
        return frame
