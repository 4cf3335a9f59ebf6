"""Small value types that components declare."""

from datetime import timedelta
from enum import StrEnum
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, PositiveInt
from pydantic.dataclasses import dataclass

from airflow_bollhav.core.declaration import CHECKED, Choice, Declaration


class Maturity(StrEnum):
    """How far a component can be relied on. It changes nothing in a run."""

    DEPRECATED = "deprecated"
    ALPHA = "alpha"
    BETA = "beta"
    STABLE = "stable"

    # As text, they would sort by the alphabet.
    def __lt__(self, other: str) -> bool:
        return list(Maturity).index(self) < list(Maturity).index(Maturity(other))

    def __gt__(self, other: str) -> bool:
        return Maturity(other) < self

    def __le__(self, other: str) -> bool:
        return not self > other

    def __ge__(self, other: str) -> bool:
        return not self < other


class MaterializationStrategy(Choice):
    """How rows are held to the schema. It has no say in how they are written."""

    RECONCILE = "reconcile"
    STRICT = "strict"


@dataclass(frozen=True, config=CHECKED)
class RetryPolicy(Declaration):
    """Times are in seconds. Each wait is `backoff` times the one before."""

    max_attempts: PositiveInt = 3
    delay: NonNegativeFloat = 5
    backoff: Annotated[float, Field(ge=1)] = 2
    max_delay: NonNegativeFloat = 3600
    jitter: Annotated[float, Field(ge=0, le=1)] = 0.1


def operator_args(retry: RetryPolicy | None) -> dict[str, Any]:
    """The policy in Airflow's terms. Airflow adds jitter of its own."""
    if retry is None:
        return {}
    return {
        "retries": retry.max_attempts - 1,
        "retry_delay": timedelta(seconds=retry.delay),
        "retry_exponential_backoff": retry.backoff if retry.backoff > 1 else 0,
        "max_retry_delay": timedelta(seconds=retry.max_delay),
    }
