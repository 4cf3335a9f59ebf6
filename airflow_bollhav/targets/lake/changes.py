"""How a reader's result says which old rows it replaces.

`rows` is anything that a reader may return, a Spark frame included. `by` names the columns that
tell partitions apart, and defaults to the target's `partition_by`. They need not be partition
columns: files that hold both old and replaced rows are rewritten.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date


@dataclass(frozen=True)
class Overwrite:
    """The table becomes these rows, with their columns and types."""

    rows: object


@dataclass(frozen=True)
class Append:
    """Add these rows and remove none. `Append(None)` leaves the table as it is."""

    rows: object


@dataclass(frozen=True)
class ReplacePartitions:
    """Replace the partitions that occur in `rows`, and keep all others.

    With `values` (tuples, if `by` has several columns), replace exactly those: one that has no
    rows is emptied, and rows of any other are refused. With no columns to go by, the whole table
    is one partition, so it is replaced unless `rows` is empty.
    """

    rows: object
    _: KW_ONLY
    by: Sequence[str] | None = None
    values: Sequence[object] | None = None


@dataclass(frozen=True)
class AddPartitions:
    """Add the rows of partitions that the table does not hold yet, and drop the other rows."""

    rows: object
    _: KW_ONLY
    by: Sequence[str] | None = None


@dataclass(frozen=True)
class ReplaceRanges:
    """Add `rows`, and remove the old rows whose time lies in a range. A range excludes its end."""

    rows: object
    _: KW_ONLY
    column: str
    ranges: Sequence[tuple[date, date]]


Change = Overwrite | Append | ReplacePartitions | AddPartitions | ReplaceRanges
