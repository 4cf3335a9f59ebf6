"""Keep state about one physical table: look at it, record it, and notice when it changes."""

import re

from airflow_bollhav.core.intervals import Coverage
from airflow_bollhav.core.references import registered_name
from airflow_bollhav.core.table_identity import TableRecord
from airflow_bollhav.core.writing import Clearing, clearing, cut_by
from airflow_bollhav.engine.session import Session
from airflow_bollhav.errors import StateError
from airflow_bollhav.plan.blocks import Block
from airflow_bollhav.plan.snapshot import BlockKind
from airflow_bollhav.plan.table_changes import TableFacts, TableStatus
from airflow_bollhav.state import library
from airflow_bollhav.state.ledger import Ledger


def inspect_table(session: Session, *, with_loaded: bool = False) -> TableFacts:
    """Running units can make this find a fault that is none. Under the grid lock they cannot."""
    record, registered = session.ledger.table(), _registered(session)
    with session.storage.kept_open(writes=False):
        holds_rows = session.storage.holds_rows()
        status = _status(session, record, registered is not None, holds_rows)
        misfit = session.storage.misfit()
    return TableFacts(
        status=status,
        holds_rows=bool(holds_rows),
        misfit=misfit,
        time_column=kept.time_column if (kept := record or registered) else None,
        loaded=session.ledger.loaded() if with_loaded else Coverage(),
    )


def _status(
    session: Session, record: TableRecord | None, registered: bool, holds_rows: bool | None
) -> TableStatus:
    ledger, data_ledger = session.ledger, session.data_ledger
    if record and record.identity:
        found = session.storage.identity()
        is_other = not record.identity.is_same_as(found)
        if is_other and found and holds_rows is not False:
            return TableStatus.REPLACED
    else:
        is_other = False
    if is_other or (holds_rows is False and _expects_rows(session)):
        never_here = data_ledger and ledger.has_rows() and not data_ledger.has_rows()
        return TableStatus.OTHER_DATABASE if never_here else TableStatus.LOST
    if holds_rows and not (record or registered or (data_ledger or ledger).has_rows()):
        return TableStatus.UNKNOWN_ROWS
    return TableStatus.AS_RECORDED


def _expects_rows(session: Session) -> bool:
    if not session.ledger.has_rows():
        return False
    only_adds = clearing(session.model, rerun=True) is Clearing.NOTHING
    if not session.model.stateful or (only_adds and not session.expiries.own().cutoff):
        return True
    # An empty result may have replaced them since, or a retention dropped them.
    return bool(session.schema.existing(session.state.name)) and session.state.has_rows()


def _registered(session: Session) -> TableRecord | None:
    """What the library says of a table that bollhav, or a release without records, has loaded."""
    return library.find_table(session.schema, session.state.full_name)


def record_table(session: Session, *, afresh: bool) -> None:
    """After the DDL of a setup. `afresh` says that the table was emptied."""
    model, before = session.model, session.ledger.table()
    earlier = None if afresh else before or _registered(session)
    column = cut_by(model)
    if earlier and not column:  # Its old rows stay cut that way.
        column = earlier.time_column
    record = TableRecord(session.storage.identity(), column)
    # A unit may have made the table since, and recorded it.
    if record != before and (record.identity or afresh or not before):
        session.ledger.record_table(record)


def is_as_recorded(session: Session, record: TableRecord | None) -> bool:
    """Whether the unit's own write has shown that `check_table` would pass, so it need not ask."""
    if not (record and record.identity and session.model.batching and session.shares_commit):
        return False
    same_cut = record.time_column == cut_by(session.model)
    return same_cut and record.identity == session.storage.last_written()


def check_table(session: Session) -> TableRecord | None:
    """Under a unit's lock, before its commit: are its rows going where state's others are?"""
    model, record = session.model, session.ledger.table()
    if not (record and model.batching):
        return record
    if record.identity and not record.identity.is_same_as(session.storage.identity()):
        raise StateError(
            f"{model.name}: its table was dropped or replaced after this run was planned, so "
            "nothing more is written. Start a new run, which loads it all again."
        )
    if cut_by(model) and record.time_column not in (None, cut_by(model)):
        raise StateError(
            f"{model.name} has the time column {model.target.time_column!r} here, and its table "
            f"is cut by {record.time_column!r}. Start a new run with today's code."
        )
    return record


def record_made_table(session: Session, record: TableRecord | None) -> None:
    """After a unit's write, which may have made the table: as the first, or by replacing it."""
    if not record or (record.identity and session.model.batching):
        return
    if (identity := session.storage.identity()) != record.identity:
        session.ledger.record_table(TableRecord(identity, record.time_column))


def waits_for_table(session: Session, error: BaseException) -> Block | None:
    """An upstream with no declared columns has no table to read until its first rows arrive."""
    model = session.model
    for source in model.upstream if model.stateful else ():
        if not re.search(rf"\b{re.escape(source.name.rpartition('.')[2])}\b", str(error)):
            continue
        home = session.schema.home_of(model.target, source.name)
        ledger = Ledger(home, registered_name(model, source))
        if (record := ledger.table()) and not (record.identity or ledger.has_rows()):
            return Block(
                BlockKind.NOT_DUE,
                f"{source.name} has no table yet: it declares no columns, and has given no rows",
            )
    return None
