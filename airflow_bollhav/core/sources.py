"""A model's inputs, and what it demands of them before it runs."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field
from pydantic.dataclasses import dataclass

from airflow_bollhav.core.batching import TickCount
from airflow_bollhav.core.declaration import CHECKED, Choice, Declaration
from airflow_bollhav.core.source_types import SourceModel, SourceType
from airflow_bollhav.errors import DefinitionError


class UpstreamContract(Choice):
    EXISTS = "exists"
    EXACT = "exact"
    ENCAPSULATE = "encapsulate"
    THROUGH = "through"
    WHOLE = "whole"

    @property
    def needs_time(self) -> bool:
        return self not in (UpstreamContract.EXISTS, UpstreamContract.WHOLE)


class FreshnessScope(Choice):
    LATEST = "latest"
    ALL = "all"


@dataclass(frozen=True, config=CHECKED)
class Freshness(Declaration):
    """The newest (`LATEST`) or oldest (`ALL`) load relied on must be this recent."""

    within: Annotated[timedelta, Field(gt=timedelta(0))]
    scope: FreshnessScope = FreshnessScope.LATEST


@dataclass(frozen=True, config=CHECKED)
class Source(Declaration):
    """One input. With a `contract` it is gated: a unit waits until the contract holds."""

    name: Annotated[str, Field(min_length=1)]
    type: SourceType | None = None
    contract: UpstreamContract | None = None
    freshness: Freshness | None = None
    deactivate_for_dev: bool = False
    reads_back: TickCount = 0

    def __post_init__(self) -> None:
        if self.contract and not isinstance(self.type, SourceModel):
            raise self._refusal(
                "has a contract, which only a model can meet. Add type=SourceModel(), or remove "
                "contract=."
            )
        if self.freshness and self.contract in (None, UpstreamContract.EXISTS):
            raise self._refusal(
                "has freshness, which looks at the loads that a contract relies on. Set "
                "contract= to EXACT, ENCAPSULATE, THROUGH or WHOLE."
            )
        if self.reads_back and not (self.contract and self.contract.needs_time):
            raise self._refusal(
                "has reads_back, which widens a window. Set contract=UpstreamContract.ENCAPSULATE."
            )

    @property
    def gated(self) -> bool:
        return self.contract is not None

    @property
    def kind(self) -> str:
        return self.type.kind if self.type else "unknown"

    def _refusal(self, fault: str) -> DefinitionError:
        return DefinitionError(f"Source({self.name!r}) {fault}")
