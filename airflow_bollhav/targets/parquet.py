"""Plain Parquet files in `column=value` folders.

The folder holds only data, so that any tool can read it. A file's name tells which unit wrote it,
the times that it spans, and its schema, which is kept beside the table with the partitions' types.
"""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq

from airflow_bollhav.core.receipts import Receipt
from airflow_bollhav.errors import SchemaError
from airflow_bollhav.targets.lake import local
from airflow_bollhav.targets.lake.base import FileTable, bounds_key
from airflow_bollhav.targets.lake.files import (
    OWN_PREFIX,
    Commit,
    DataFile,
    Snapshot,
    folder_of,
    folder_text,
    read_footer,
    span_of,
    typed,
)
from airflow_bollhav.targets.lake.places import ASIDE, is_remote
from airflow_bollhav.targets.lake.schemas import TEXT, merged, plain
from airflow_bollhav.targets.lake.storage import LakeStorage

_NAME = re.compile(
    rf"{OWN_PREFIX}1_(?P<unit>\w+?)_(?P<schema>\w+?)_\w+?(_(?P<low>-?\d+)_(?P<high>-?\d+))?\.parquet"
)
_NO_ROWS = "empty"
"""The unit of the one file that gives a table with no rows its columns."""


class ParquetTable(FileTable):
    portable = False
    _holds_lock = False

    @property
    def aside(self) -> str:
        parent, folder = posixpath.split(self.location)
        return posixpath.join(parent, ASIDE, folder)

    @property
    def serialises_commits(self) -> bool:
        return not is_remote(self.location)

    @contextmanager
    def committing(self) -> Iterator[None]:
        with super().committing():
            if not is_remote(self.location):
                local.recover(Path(self.location), Path(self.aside))
            self._holds_lock = True
            try:
                yield
            finally:
                self._holds_lock = False

    def snapshot(self) -> Snapshot | None:
        lock = Path(self.aside, "lock")
        waits = not (self._holds_lock or is_remote(self.location)) and lock.exists()
        with local.locked(lock, shared=True) if waits else nullcontext():
            for root in (self.location, f"{self.aside}/previous", f"{self.location}.parquet"):
                if self.store.info(root).is_file:
                    return self._describe(posixpath.dirname(root), [posixpath.basename(root)])
                if paths := self.store.parquet_files(root):
                    return self._describe(root, paths)
        return None

    def superseded(self, snapshot: Snapshot, receipt: Receipt) -> list[DataFile]:
        unit = self._unit(receipt)
        repeats = receipt.since is not None or self.target.on_rerun
        return [file for file in snapshot.files if repeats and file.native == unit]

    def commit(self, commit: Commit) -> None:
        if self.store.info(self.location).is_file:
            raise SchemaError(
                f"{self.target.full_name}: {self.location} is a file. Give the table a folder."
            )
        digest = self._keep_schema(commit.schema)
        unit = self._unit(commit.receipt)
        added = {
            file.uri: f"{self.location}/{folder_of(file.partition)}{_name(unit, digest, file.span)}"
            for file in commit.added
        }
        removed = {file.uri for file in commit.removed} | set(
            commit.base.native if commit.base else ()
        )
        if not added and len(commit.removed) == len(commit.base.files if commit.base else ()):
            name = _name(_NO_ROWS, digest, None)
            with self.store.create(f"{self.aside}/{name}") as sink:
                pq.write_table(commit.schema.empty_table(), sink)
            added = {f"{self.aside}/{name}": f"{self.location}/{name}"}
        # A table that is read from `LOCATION.parquet` is left as it is.
        removed = {uri for uri in removed if uri.startswith(f"{self.location}/")}
        if is_remote(self.location):
            for source, destination in added.items():
                self.store.move(source, destination)
            for uri in removed:
                self.store.delete(uri)
        elif added or removed:
            moves = {Path(source): Path(destination) for source, destination in added.items()}
            local.swap_in(Path(self.location), Path(self.aside), moves, set(map(Path, removed)))

    def _unit(self, receipt: Receipt | None) -> str:
        key = bounds_key(receipt)
        if receipt and self.target.on_rerun:
            key += f"{receipt.plan_id}{receipt.attempt}"
        return sha256(key.encode()).hexdigest()[:16]

    def _keep_schema(self, schema: pa.Schema) -> str:
        spanned = schema.with_metadata({"span": self.target.time_column or ""})
        content = spanned.serialize().to_pybytes()
        digest = sha256(content).hexdigest()[:16]
        if not self.store.info(uri := f"{self.aside}/schemas/{digest}").is_file:
            with self.store.create(draft := f"{uri}-{uuid4().hex}") as sink:
                sink.write(content)
            self.store.move(draft, uri)
        return digest

    def _kept_schema(self, digest: str) -> pa.Schema | None:
        with suppress(FileNotFoundError), self.store.open(f"{self.aside}/schemas/{digest}") as kept:
            return pa.ipc.read_schema(pa.py_buffer(kept.read()))
        return None

    def _describe(self, root: str, paths: list[str]) -> Snapshot:
        self._check_plain(root, paths)
        names = {path: _NAME.fullmatch(posixpath.basename(path)) for path in paths}
        blanks = {path for path, name in names.items() if name and name["unit"] == _NO_ROWS}
        filled = [path for path in paths if path not in blanks]
        digests = {name["schema"] for path in filled or paths if (name := names[path])}
        kept = {digest: self._kept_schema(digest) for digest in sorted(digests)}
        schemas = sorted(filter(None, kept.values()), key=len, reverse=True)
        foreign, files = [], {}
        time_column = self.target.time_column
        for path in filled or paths:
            file, name = DataFile(uri=f"{root}/{path}"), names[path]
            if name and (schema := kept[name["schema"]]):
                if name["low"] and schema.metadata[b"span"].decode() == time_column:
                    file.span = int(name["low"]), int(name["high"])
            else:
                footer = self._footer(file.uri)
                foreign.append(plain(footer.schema.to_arrow_schema()))
                file.rows, file.span = footer.num_rows, span_of(footer, time_column)
            file.native = name and name["unit"]
            if path not in blanks:
                files[path] = file
        schema = merged(pa.schema([]), *schemas, *_unified(foreign))
        folders, is_bare = self._folders(root, list(files))
        for depth, column in enumerate(folders):
            texts = [folder_text(path.split("/")[depth]) for path in files]
            if column not in schema.names:
                schema = schema.append(pa.field(column, _guess_type(texts)))
            for file, value in zip(
                files.values(), typed(texts, schema.field(column).type), strict=True
            ):
                file.partition[column], file.base = value, None if is_bare else root
        return Snapshot(
            schema=schema,
            folders=folders,
            is_empty=not files,
            list_files=lambda: list(files.values()),
            is_outdated=is_bare or root not in self._roots,
            native=[f"{root}/{path}" for path in blanks],
        )

    @property
    def _roots(self) -> tuple[str, str]:
        return self.location, f"{self.aside}/previous"

    def _folders(self, root: str, paths: list[str]) -> tuple[list[str], bool]:
        """The partition columns, and whether their folders are bare values."""
        layouts = {
            tuple(
                unquote(part.split("=")[0]) if "=" in part else "" for part in path.split("/")[:-1]
            )
            for path in paths
        }
        folders = list(next(iter(layouts), ()))
        is_bare = bool(folders) and not any(folders)
        if len(layouts) <= 1 and all(folders):
            return folders, False
        if len(layouts) == 1 and is_bare and len(folders) == len(self.target.partition_by):
            return list(self.target.partition_by), True
        raise SchemaError(
            f"{self.target.full_name}: the folders in {root} are not the partitions of one table. "
            "Give each table a folder of its own, and name bare-value folders in partition_by."
        )

    def _check_plain(self, root: str, paths: list[str]) -> None:
        """Another format's folder also holds files that are no longer part of its table."""
        is_iceberg = paths[0].startswith("data/") and any(self.store.entries(f"{root}/metadata"))
        if is_iceberg or any(self.store.entries(f"{root}/_delta_log")):
            raise SchemaError(
                f"{self.target.full_name}: {root} holds a Delta or Iceberg table, not plain "
                "Parquet. Declare that format, or choose another location."
            )

    def _footer(self, uri: str) -> pq.FileMetaData:
        try:
            return read_footer(self.store, uri)
        except pa.ArrowInvalid:
            raise SchemaError(
                f"{self.target.full_name}: {uri} is not a whole Parquet file. Remove or restore it."
            ) from None


class ParquetStorage(LakeStorage):
    table_type = ParquetTable

    @property
    def guarantee(self) -> str:
        if is_remote(self._table.location):
            return "not atomic: a crash may leave old and new rows side by side until the retry"
        return "atomic swap: a crash leaves the old rows or the new, and a retry replaces them"


def _name(unit: str, digest: str, span: tuple[int, int] | None) -> str:
    parts = (f"{OWN_PREFIX}1", unit, digest, f"x{uuid4().hex[:16]}", *map(str, span or ()))
    return "_".join(parts) + ".parquet"


def _unified(schemas: list[pa.Schema]) -> list[pa.Schema]:
    with suppress(pa.ArrowException):
        return [pa.unify_schemas(schemas, promote_options="permissive")] if schemas else []
    return schemas


def _guess_type(texts: list[str | None]) -> pa.DataType:
    """The type of a partition column that no schema tells of. `007` stays text."""
    for kind in (pa.int64(), pa.date32()):
        with suppress(pa.ArrowInvalid):
            if [None if each is None else str(each) for each in typed(texts, kind)] == texts:
                return kind
    return TEXT
