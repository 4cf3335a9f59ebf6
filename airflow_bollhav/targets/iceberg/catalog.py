"""A table's entry in its Iceberg catalog."""

import posixpath
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from airflow_bollhav.errors import DefinitionError, SchemaError
from airflow_bollhav.targets.iceberg.history import KEEP_PROPERTY
from airflow_bollhav.targets.lake.file_table import FileTable
from airflow_bollhav.targets.lake.local import locked
from airflow_bollhav.targets.lake.locations import ASIDE, is_remote

_S3_PROPERTIES = {
    "aws_access_key_id": "s3.access-key-id",
    "aws_secret_access_key": "s3.secret-access-key",
    "aws_session_token": "s3.session-token",
    "aws_region": "s3.region",
    "aws_endpoint_url": "s3.endpoint",
}
_NEW_TABLE = {
    "commit.manifest-merge.enabled": "true",
    "commit.manifest.min-count-to-merge": "10",
    "commit.manifest.target-size-bytes": "65536",  # Else every merge copies all the entries.
    KEEP_PROPERTY: "100",
    "write.metadata.previous-versions-max": "10",
    "write.metadata.delete-after-commit.enabled": "true",
}


class CatalogEntry:
    """With nothing configured, the catalog is a SQLite file, which only a write creates."""

    def __init__(self, table: FileTable) -> None:
        self._table, self._target = table, table.target
        self._name = self._target.catalog or "default"
        self._identifier = *self._target.schema_resolved.split("."), self._target.name_resolved
        self._library = table.library("pyiceberg.catalog", "iceberg")

    def load(self) -> Any:
        from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError

        if not (self._settings or self._file.exists()):
            vars(self).pop("_catalog", None)  # It may have been deleted since we opened it.
            return None
        try:
            return self._catalog.load_table(self._identifier)
        except (NoSuchTableError, NoSuchNamespaceError):
            return None
        except FileNotFoundError as error:
            if not self._settings:
                return None
            raise SchemaError(
                f"{self._target.full_name} is in the Iceberg catalog {self._name!r}, but its files "
                f"are gone ({error}). Restore them, or drop it from the catalog to load it anew."
            ) from None

    def create(self, schema: Any) -> Any:
        """A transaction that makes the table."""
        from pyiceberg.exceptions import NoSuchTableError

        catalog, namespace = self._catalog, self._identifier[:-1]
        if not self._settings:
            with suppress(NoSuchTableError):  # The entry outlives a deleted folder.
                catalog.drop_table(self._identifier)
        try:
            catalog.create_namespace_if_not_exists(namespace)
        except Exception:  # Catalogs differ in how they lose a race to make it.
            if not catalog.namespace_exists(namespace):
                raise
        return catalog.create_table_transaction(
            self._identifier, schema, location=self._table.location, properties=_NEW_TABLE
        )

    @cached_property
    def _settings(self) -> dict[str, Any]:
        from pyiceberg.utils.config import Config

        given = (self._target.extra or {}).get("iceberg_catalog") or {}
        return {**(Config().get_catalog_config(self._name) or {}), **given}

    @property
    def _file(self) -> Path:
        if not self._target.location or is_remote(self._table.location):
            raise DefinitionError(
                f"{self._target.declared_name} needs the Iceberg catalog {self._name!r}, which is "
                "not set up. Add it to .pyiceberg.yaml or to Spark, or give "
                "extra={'iceberg_catalog': {...}}."
            )
        return Path(posixpath.dirname(self._table.location), ASIDE, "iceberg.db")

    @cached_property
    def properties(self) -> dict[str, Any]:
        return dict(self._catalog.properties)

    @cached_property
    def _catalog(self) -> Any:
        properties = {"py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO"}
        if self._target.location and (options := self._table.store.options):
            properties |= {_S3_PROPERTIES[k]: options[k] for k in options.keys() & _S3_PROPERTIES}
        if self._settings:
            return self._library.load_catalog(self._name, **properties | self._settings)
        sql, file = self._table.library("pyiceberg.catalog.sql", "iceberg"), self._file
        from sqlalchemy import URL

        # Not as text, in which SQLAlchemy 2.0 would end the path at a question mark.
        uri = URL.create("sqlite", database=str(file), query={"timeout": "60"})
        file.parent.mkdir(parents=True, exist_ok=True)
        with locked(file.with_suffix(".lock")):  # Opening it creates its tables, if it lacks them.
            return sql.SqlCatalog(self._name, uri=uri, warehouse=str(file.parents[1]), **properties)
