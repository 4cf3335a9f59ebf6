"""Delta Lake tables, committed through deltalake with no JVM."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any
from urllib.parse import unquote

import polars as pl
import pyarrow as pa

from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.errors import SchemaError
from airflow_bollhav.targets.delta.in_spark import SparkDeltaTable
from airflow_bollhav.targets.delta.log import DeltaLog, identity_of, remembering
from airflow_bollhav.targets.delta.merging import merge_into
from airflow_bollhav.targets.lake.file_table import FileTable, bounds_key, note
from airflow_bollhav.targets.lake.files import (
    Commit,
    ConflictError,
    DataFile,
    TableVersion,
    column_statistics,
    is_in_folders,
    partition_text,
    read_footer,
)
from airflow_bollhav.targets.lake.locations import is_remote
from airflow_bollhav.targets.lake.with_polars import PolarsEngine
from airflow_bollhav.values.arrow_types import plain

RECENT_COMMITS = 20
"""How far back to look for a receipt that Spark's own writer left, since that has no index."""
_COMMITS_BETWEEN_KEEPINGS, _COMMITS_BETWEEN_EXPIRIES = 10, 100


class DeltaTable(FileTable):
    merges = True
    spark_table_type = SparkDeltaTable
    _described: tuple[object, dict[str, DataFile]] | None = None

    @property
    def repartitions_safely(self) -> bool:
        return not is_remote(self.location)

    def may_be_in_spark(self) -> bool:
        return bool((self.target.extra or {}).get("spark_table"))

    def snapshot(self) -> TableVersion | None:
        if (table := self._log.latest()) is None:
            return None
        actions, metadata = pa.table(table.get_add_actions()), table.metadata()
        schema = plain(pa.schema(table.schema().to_arrow()))
        return TableVersion(
            schema=schema,
            folders=metadata.partition_columns,
            is_empty=not actions.num_rows,
            list_files=partial(self._files, metadata, schema, actions),
            identity=identity_of(metadata),
            native=table,
        )

    def to_polars(self) -> pl.LazyFrame:
        self._existing()
        # Left to itself, Polars 1.39 takes each name=value in the path for a partition.
        table, misread = self._log.open(), "=" in self.location
        return pl.scan_delta(table, storage_options=self.store.options, use_pyarrow=misread)

    def notes(self, interval: TZInterval | None) -> Iterator[str]:
        if table := self._log.latest():
            has_one = table.transaction_version(f"bollhav {bounds_key(interval)}") is not None
            yield from self._log.notes(table.version(), None if has_one else RECENT_COMMITS)
            if has_one:
                yield from self._log.kept(table).notes(interval)

    def optimize(self) -> int:
        """How many small files were merged. Streaming readers are told that no row changed."""
        with self.committing(), suppress(self._deltalake.exceptions.CommitFailedError):
            if table := self._log.latest():
                self._check_writable(table)
                done = table.optimize.compact(post_commithook_properties=self._keeping_log)
                return int(done["numFilesRemoved"])
        return 0

    def expire_history(self) -> tuple[int, int]:
        with self.committing():
            if (version := self.snapshot()) is None:
                return 0, 0
            table = version.native
            # Only a full vacuum finds the files whose removal the log has forgotten.
            unused = table.vacuum(full=True)
            names = {path.rpartition("/")[2] for path in unused}
            if names and names.isdisjoint(file.uri.rpartition("/")[2] for file in version.files):
                table.vacuum(full=True, dry_run=False, post_commithook_properties=self._keeping_log)
            else:
                unused = []
            table.create_checkpoint()
            return self._log.expire(table), len(unused)

    def commit(self, commit: Commit) -> None:
        delta, base = self._deltalake, commit.base
        schema = self._delta_schema(commit.schema)
        if base:
            self._check_writable(base.native)
            self._tend_log(base.native, resets=commit.receipt is None)
        files = [] if commit.merge else commit.added
        self._move_in(files, self.location)
        added = [self._add_action(file) for file in files]
        version = base.native.version() + 1 if base else 0
        properties = delta.CommitProperties(
            custom_metadata={"userMetadata": note(commit.receipt)},
            max_commit_retries=0,
            app_transactions=[delta.Transaction(f"bollhav {bounds_key(commit.receipt)}", version)],
        )
        try:
            if base is None or commit.folders != base.folders:
                delta.transaction.create_table_with_add_actions(
                    self.location,
                    schema,
                    added,
                    mode="overwrite" if base else "error",
                    partition_by=commit.folders,
                    description=remembering(base.identity) if base else None,
                    storage_options=self.store.options,
                    commit_properties=properties,
                    post_commithook_properties=self._keeping_log,
                )
                return
            reshapes = commit.schema != base.schema
            if reshapes and not commit.redefines:
                new = [each for each in schema.fields if each.name not in base.schema.names]
                base.native.alter.add_columns(
                    new,
                    commit_properties=delta.CommitProperties(max_commit_retries=0),
                    post_commithook_properties=self._keeping_log,
                )
            if commit.merge:
                rows = PolarsEngine(self.store).read(commit.added, commit.schema)
                if merge_into(base.native, commit.merge, rows, properties, self._keeping_log):
                    return
            replaces = reshapes and commit.redefines
            base.native.create_write_transaction(
                added + ([] if replaces else [self._remove_action(f) for f in commit.removed]),
                "overwrite" if replaces else "append",
                schema if replaces else base.native.schema(),
                commit.folders,
                commit_properties=properties,
                post_commithook_properties=self._keeping_log,
            )
        except delta.exceptions.CommitFailedError as error:
            raise ConflictError(str(error)) from error
        except delta.exceptions.DeltaError as error:
            if base is None and "already exists" in str(error):
                raise ConflictError(str(error)) from error
            raise

    @property
    def _deltalake(self) -> Any:
        self.library("deltalake.transaction", "delta")
        return self.library("deltalake", "delta")

    def _tend_log(self, table: Any, *, resets: bool) -> None:
        version = table.version() + 1
        if resets:
            self._log.kept(table).forget()
        elif version % _COMMITS_BETWEEN_EXPIRIES == 0:
            self._log.expire(table)
        elif version % _COMMITS_BETWEEN_KEEPINGS == 0:
            self._log.keep_receipts(table)

    @property
    def _keeping_log(self) -> Any:
        """deltalake would delete old commits before their receipts are set aside."""
        return self._deltalake.PostCommitHookProperties(cleanup_expired_logs=False)

    @cached_property
    def _log(self) -> DeltaLog:
        return DeltaLog(self)

    def _files(self, metadata: Any, schema: pa.Schema, actions: pa.Table) -> list[DataFile]:
        """A file never changes, so each is described once, however many intervals a run loads."""
        if metadata.configuration.get("delta.columnMapping.mode", "none") != "none":
            raise self.too_advanced("column mapping")
        if "deletion_vector" in actions.column_names and any(
            actions["deletion_vector"].to_pylist()
        ):
            raise self.too_advanced("deletion vectors")
        shape, paths = (metadata.id, schema), actions["path"].to_pylist()
        known = self._described[1] if self._described and self._described[0] == shape else {}
        if new := [place for place, path in enumerate(paths) if path not in known]:
            added = actions.take(new)
            known.update(zip(added["path"].to_pylist(), self._describe(added), strict=True))
        self._described = shape, known
        return [known[path] for path in paths]

    def _describe(self, actions: pa.Table) -> list[DataFile]:
        flat, column = actions.flatten(), self.target.time_column
        spans = _spans(flat, column) if column else [None] * actions.num_rows
        wanted = {"path", "size_bytes", "num_records", "partition"}
        files = []
        rows = actions.select([name for name in actions.column_names if name in wanted]).to_pylist()
        for action, span in zip(rows, spans, strict=True):
            path, partition = unquote(action["path"]), action.get("partition") or {}
            files.append(
                DataFile(
                    uri=path if "://" in path else f"{self.location}/{path}",
                    partition=partition,
                    rows=action.get("num_records"),
                    span=span,
                    base=self.location if is_in_folders(path, partition) else None,
                    native=action,
                )
            )
        return files

    def _check_writable(self, table: Any) -> None:
        if any(key.startswith("delta.constraints.") for key in table.metadata().configuration):
            raise self.too_advanced("CHECK constraints")
        if table.metadata().configuration.get("delta.columnMapping.mode", "none") != "none":
            raise self.too_advanced("column mapping")
        if any(
            not each.nullable or each.metadata.keys() - {"comment"}
            for each in table.schema().fields
        ):
            raise self.too_advanced("NOT NULL or generated columns")

    def _delta_schema(self, schema: pa.Schema) -> Any:
        for each in schema:
            try:
                self._deltalake.Schema.from_arrow(pa.schema([each]))
            except Exception:  # deltalake raises no narrower class.
                raise SchemaError(
                    f"{self.target.full_name}: Delta has no type for the {each.type} column "
                    f"{each.name!r}. Convert it to a number or to text."
                ) from None
        return self._deltalake.Schema.from_arrow(schema)

    def _add_action(self, file: DataFile) -> Any:
        return self._deltalake.transaction.AddAction(
            path=file.uri.removeprefix(f"{self.location}/"),
            size=self.store.info(file.uri).size,
            partition_values=_texts(file),
            modification_time=time.time_ns() // 10**6,
            data_change=True,
            stats=json.dumps(_statistics(read_footer(self.store, file.uri))),
        )

    def _remove_action(self, file: DataFile) -> Any:
        return self._deltalake.transaction.RemoveAction(
            unquote(file.native["path"]),
            True,
            time.time_ns() // 10**6,
            file.native["size_bytes"],
            _texts(file),
        )


def _texts(file: DataFile) -> dict[str, str | None]:
    return {name: partition_text(value) for name, value in file.partition.items()}


def _spans(flat: pa.Table, column: str) -> list[tuple[int, int] | None]:
    names = [f"{statistic}.{column}" for statistic in ("min", "max", "null_count")]
    if not set(names) <= set(flat.column_names) or not pa.types.is_timestamp(flat[names[0]].type):
        return [None] * flat.num_rows
    lows, highs, nulls = (flat[name].cast(pa.int64()).to_pylist() for name in names)
    # Delta cuts its statistics to whole milliseconds.
    return [
        (low, high + 999) if count == 0 and low is not None and high is not None else None
        for low, high, count in zip(lows, highs, nulls, strict=True)
    ]


def _statistics(footer: Any) -> dict[str, Any]:
    """What lets a reader skip the file: counts, and bounds on integers, dates and times."""
    lows, highs, nulls = {}, {}, {}
    for name, parts in column_statistics(footer).items():
        nulls[name] = sum(part.null_count for part in parts)
        exact = parts[0].physical_type in ("INT32", "INT64")
        if exact and parts[0].logical_type.type != "DECIMAL" and all(p.has_min_max for p in parts):
            lows[name] = _spelled(min(part.min for part in parts))
            highs[name] = _spelled(max(part.max for part in parts))
    return {
        "numRecords": footer.num_rows,
        "minValues": lows,
        "maxValues": highs,
        "nullCount": nulls,
    }


def _spelled(value: Any) -> object:
    if isinstance(value, datetime):
        moment = value.astimezone(UTC) if value.tzinfo else value
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return value if isinstance(value, int) else str(value)
