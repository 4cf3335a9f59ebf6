"""How a unit ended. Each door turns these into its own terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from airflow_bollhav.core.intervals import TZInterval, label
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.plurals import counted
from airflow_bollhav.core.receipts import Receipt
from airflow_bollhav.plan.blocks import Block


@dataclass(frozen=True)
class Applied:
    interval: TZInterval | None
    rows: int
    seconds: float
    checks: Sequence[dict[str, Any]] = ()

    @classmethod
    def of(cls, receipt: Receipt) -> "Applied":
        return cls(receipt.interval, receipt.rows or 0, receipt.seconds, receipt.checks)


@dataclass(frozen=True)
class AlreadyApplied:
    interval: TZInterval | None


@dataclass(frozen=True)
class Busy:
    """Another worker holds it, and this door does not wait."""

    interval: TZInterval | None


@dataclass(frozen=True)
class Blocked:
    interval: TZInterval | None
    block: Block


@dataclass(frozen=True)
class Failed:
    interval: TZInterval | None
    error: Exception


Outcome = Applied | AlreadyApplied | Busy | Blocked | Failed


def describe(model: Model, outcome: Outcome) -> str:
    """One line for a log."""
    what = model.target.full_name
    if outcome.interval:
        what += f" {label(outcome.interval, model.zone)}"
    match outcome:
        case Applied(seconds=seconds) if model.is_view:
            return f"{what}: view in place after {seconds:.2f} s{_warnings(outcome)}"
        case Applied(rows=rows, seconds=seconds):
            return f"{what}: {counted(rows, 'row')} in {seconds:.2f} s{_warnings(outcome)}"
        case AlreadyApplied():
            return f"{what}: already applied"
        case Busy():
            return f"{what}: held by another worker"
        case Blocked(block=block):
            return f"{what}: blocked ({block.kind}): {block.cause}"
        case Failed(error=error):
            return f"{what}: failed: {type(error).__name__}: {error}"


def _warnings(applied: Applied) -> str:
    failed = (check for check in applied.checks if not check["passed"])
    return "".join(f"; warning from {check['name']}: {check['details']}" for check in failed)
