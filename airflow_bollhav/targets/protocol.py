"""What the engine asks of any kind of storage."""

from dataclasses import dataclass
from typing import Protocol

from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.receipts import Receipt
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.writing import Clearing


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
        """Make the rows visible, together with the receipt where the storage can carry one."""

    def close(self) -> None:
        """Always called last. Discard what was not committed."""


class Storage(Protocol):
    @property
    def guarantee(self) -> str:
        """One line for `bollhav plan`: what a crash can and cannot do to this table."""

    def prepare(self, run: ModelRun) -> None:
        """Create or alter the assets, if anything changed."""

    def reset(self) -> None:
        """Carry out a batched model's `truncate_table` or `recreate_table`."""

    def last_receipt(self, interval: TZInterval | None) -> Receipt | None:
        """The newest receipt that the storage itself carries for these bounds."""

    def begin(self, load: Load) -> Write:
        """Start a unit. This touches nothing yet."""
