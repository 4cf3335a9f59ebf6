"""Rows wait here until the reader has ended, since it may have the file open itself."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import pyarrow as pa

MEMORY_BYTES = 64 * 2**20


class Spool:
    """It can be read many times. What does not fit in memory goes to a file with no name."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._bytes = folder, 0
        self._file: IO[bytes] | None = None
        self._items: list[pa.RecordBatch | tuple[int, int]] = []
        """Each batch, or its start and length in the file."""

    @property
    def is_held_anyway(self) -> bool:
        """Whether all its rows are those of frames that the reader had in memory."""
        return not self._bytes

    def extend(self, batches: Iterable[pa.RecordBatch], *, held_anyway: bool = False) -> int:
        """Gives the number of rows."""
        rows = 0
        for batch in batches:
            rows += batch.num_rows
            self._bytes += 0 if held_anyway else batch.get_total_buffer_size()
            self._items.append(batch if self._bytes <= MEMORY_BYTES else self._spill(batch))
        return rows

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        for item in self._items:
            if isinstance(item, tuple) and self._file:
                self._file.seek(item[0])
                yield pa.ipc.open_stream(self._file.read(item[1])).read_next_batch()
            else:
                yield item

    def close(self) -> None:
        self._items.clear()
        if self._file:
            self._file.close()

    def _spill(self, batch: pa.RecordBatch) -> tuple[int, int]:
        # Beside the database, since the temporary folder may be in memory.
        self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        start = self._file.seek(0, 2)
        with pa.ipc.new_stream(self._file, batch.schema) as stream:
            stream.write_batch(batch)
        return start, self._file.tell() - start
