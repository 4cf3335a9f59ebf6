"""What the engine asks of any kind of storage."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Protocol

from airflow_bollhav.core.datasets import Dataset
from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.receipts import Receipt
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.table_identity import TableIdentity
from airflow_bollhav.core.target import Target
from airflow_bollhav.core.uncommitted_rows import LinkedFrame, SqlRows
from airflow_bollhav.core.writing import Clearing
from airflow_bollhav.errors import DataError


@dataclass(frozen=True)
class Load:
    """One unit's order to a storage."""

    run: ModelRun
    interval: TZInterval | None
    clearing: Clearing
    known_rows: int | None = None
    """If set, clearing more rows than this would destroy someone else's, and is refused."""


class Write(Protocol):
    """One unit's write. No reader sees any of it before the commit."""

    @property
    def rows(self) -> int:
        """How many rows were written so far."""

    def write(self, result: object) -> None:
        """Add all that a reader returned or yields. The first call clears, even with no rows."""

    def write_query(self, select: str) -> None:
        """Add the result of a query or, for a view, define it."""

    def written(self) -> object:
        """The unit's rows, for checks: `SqlRows`, a frame, or `None` if there is no table."""

    def commit(self, receipt: Receipt) -> None:
        """Make the rows visible, together with the receipt."""

    def close(self) -> None:
        """Always called last. Discard what was not committed."""


class Storage(Protocol):
    """One model's table. A subclass that cannot look into its table may keep the defaults."""

    @property
    def guarantee(self) -> str:
        """One line for `bollhav plan`: what a crash can and cannot do to this table."""

    def kept_open(self, *, writes: bool) -> AbstractContextManager[object]:
        """Around several calls that wait for nothing else, for a storage that is slow to open."""
        return nullcontext()

    def prepare(self, run: ModelRun) -> None:
        """Create or alter the assets, if anything changed."""
        return

    def reset(self) -> None:
        """Remove all rows and receipts. With `recreate_table`, the columns go too."""
        return

    def is_misarranged(self) -> bool:
        """Whether its table is partitioned in another way than the model declares."""
        return False

    def rearrange(self) -> None:
        """Mend that, and keep the rows. No unit runs meanwhile, and its identity may change."""
        return

    def rename_from(self, former: Target) -> None:
        """Give the table its new name, if it still has that one and is found by name."""
        return

    def is_defined_as(self, run: ModelRun) -> bool:
        """For a view: whether it is there as this run would define it."""
        return True

    def expire(self, span: TZInterval) -> None:
        """Delete the rows of this time, and keep the receipts. Needed if its kind `expires`."""
        raise TypeError(f"{type(self).__name__} has no expire(), which a retention needs.")

    def fits_query(self, select: str) -> bool | None:
        """Whether a table that follows its query can take these columns. `None` if unknown."""
        return None

    def compact(self) -> list[str]:
        """Tidy its files, keeping every row and the receipts. Gives a few words on each step."""
        return []

    def identity(self) -> TableIdentity | None:
        """`None` if there is no table."""
        return None

    def last_written(self) -> TableIdentity | None:
        """That of the table which the latest write went into, if it is known without asking."""
        return None

    def holds_rows(self) -> bool | None:
        """`False` if the table is empty or missing, and `None` if that cannot be told."""
        return None

    def misfit(self) -> str | None:
        """Why the write mode cannot go on from the table's rows, to follow the model's name."""
        return None

    def receipts(self, interval: TZInterval | None) -> list[Receipt]:
        """Those that it carries for these bounds, newest first. The newest alone will do."""
        return []

    def stored(self, interval: TZInterval | None) -> SqlRows | LinkedFrame | None:
        """The interval's committed rows, by the time column, or all. `None` with no table."""
        raise DataError("This model has a destination of its own, which cannot be read back.")

    def arrow_schema(self) -> Any:
        """For documentation, from a kind that runs queries in a file. `None` with no table."""
        return None

    def dataset(self) -> Dataset | None:
        """Its name and columns for lineage, whether or not the table exists."""
        return None

    def first_rows(
        self, select: str, interval: TZInterval | None, limit: int
    ) -> tuple[list[str], list[tuple[Any, ...]]]:
        """The column names and some rows of the model's query, with nothing written."""
        raise DataError("This model's storage runs no queries. Give it read= instead.")

    def begin(self, load: Load) -> Write:
        """Start a unit, before its reader is called. This changes nothing yet."""


class TableExchange(Protocol):
    """Lets some tables trade places with their twins, in the engine's own transaction."""

    def check(self) -> None:
        """Refuse, by name, whatever could not follow."""

    def outlast_readers(self, last_load: str) -> None:
        """Wait for those who cannot see what that transaction gave the twins."""

    def perform(self, models: Sequence[Model]) -> list[str]:
        """Gives notes. `models` are the live side's, if their code is at hand."""
