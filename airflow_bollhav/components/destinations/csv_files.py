"""One CSV file for each partition."""

import os
from pathlib import Path
from uuid import uuid4

from airflow_bollhav.components.contexts import IOContext
from airflow_bollhav.components.destinations.base import Destination, Rows
from airflow_bollhav.components.errors import ConfigError, DataNotFoundError
from airflow_bollhav.components.partitions import TimePartition

FILE_NAME = "data.csv"


class CSVDestination(Destination):
    """Writes `<base_path>/<dataset>/<table>/[<column>=<key>/]data.csv`."""

    base_path: str | Path = ""

    def write_partition(
        self, context: IOContext, partition: TimePartition | None, data: Rows
    ) -> None:
        from airflow_bollhav.components.destinations.csv_format import write_csv

        path = self._path(context, partition.key if partition else None)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid4().hex}.draft")
        try:
            with draft.open("wb") as file:
                write_csv(file, data, context.schema, str(context))
                file.flush()
                os.fsync(file.fileno())  # State is about to say that these rows have landed.
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def read_partition(self, context: IOContext, partition: TimePartition | None) -> Rows:
        from airflow_bollhav.components.destinations.csv_format import read_csv

        path = self._path(context, partition.key if partition else None)
        if not path.is_file():
            raise DataNotFoundError(f"{path} does not exist. Materialize {context} first.")
        return read_csv(path, context.schema)

    def partition_row_counts(self, context: IOContext) -> dict[str, int]:
        from airflow_bollhav.components.destinations.csv_format import read_csv

        if context.asset.partitioning is None:
            return {}
        prefix = f"{context.asset.partitioning.column}="
        return {
            path.parent.name.removeprefix(prefix): len(read_csv(path, context.schema))
            for path in sorted(self._path(context, None).parent.glob(f"*/{FILE_NAME}"))
            if path.parent.name.startswith(prefix)
        }

    def _path(self, context: IOContext, key: str | None) -> Path:
        folders = [context.dataset, context.table]
        if key and context.asset.partitioning:
            folders.append(f"{context.asset.partitioning.column}={key}")
        for name in folders:
            if name in (".", "..") or {"/", "\\", "\0"} & set(name):
                raise ConfigError(f"{context}: {name!r} cannot be the name of a folder. Rename it.")
        return Path(self.base_path, *folders, FILE_NAME).expanduser()
