"""What a unit looks at again once it has its locks, all in the round trip that takes them."""

from dataclasses import dataclass

from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.table_identity import TableRecord
from airflow_bollhav.engine.session import Session
from airflow_bollhav.plan.snapshot import Status


@dataclass(frozen=True)
class Look:
    is_superseded: bool
    status: Status | None
    """`None` with no state, or no row with these bounds."""
    table: TableRecord | None


def look_again(session: Session, interval: TZInterval | None) -> Look:
    status = session.state.ask_status(interval) if session.model.stateful else lambda: None
    table, is_superseded = session.ledger.ask_table(), session.versions.ask_superseded()
    session.upstreams.expect()
    return Look(is_superseded(), status(), table())
