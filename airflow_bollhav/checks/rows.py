"""What a check asks of the rows, wherever they are."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol

from airflow_bollhav.checks.values import Kind
from airflow_bollhav.core.checks import AcceptedValues, Check, Fresh, InRange, NotNull

SAMPLE_SIZE = 5

OnePass = NotNull | AcceptedValues | InRange | Fresh
"""The checks that one scan can answer together."""

Tables = Callable[[str], Any]


class Rows(Protocol):
    @property
    def columns(self) -> Mapping[str, Kind]: ...

    @property
    def own_name(self) -> str:
        """What SQL calls these rows."""

    def name_of(self, table: str) -> str:
        """What SQL calls another table."""

    def instant(self, moment: datetime) -> str:
        """A UTC time, in SQL."""

    def summarise(self, checks: Sequence[Check]) -> Sequence[Any]:
        """The row count, then for each `OnePass` check its offenders' count or newest value."""

    def count(self, check: Check) -> int:
        """How many rows offend one of the other checks."""

    def sample(self, check: Check) -> list[dict[str, Any]]:
        """A few offending rows."""

    def close(self) -> None: ...
