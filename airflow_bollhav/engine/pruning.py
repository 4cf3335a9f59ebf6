"""Keep our own tables bounded, with all that the guarantee, staleness and a recent clear need."""

from datetime import datetime

from airflow_bollhav.engine.session import Session
from airflow_bollhav.state import locks
from airflow_bollhav.state.schema import StateSchema

KEPT_PLANS = 300
KEPT_RECEIPTS = KEPT_ERRORS = 100
_WORK_BETWEEN_PRUNINGS = 30
_NO_ROWS = "(SELECT NULL::uuid AS run_id, NULL AS status WHERE false) AS stateless"


def prune_when_due(session: Session, work: int) -> None:
    """A pruning reads all of the model's receipts, so it waits for some runs and units."""
    if not work:
        return
    schema = session.schema
    with session.state_db.transaction():
        session.state_db.later("SET LOCAL synchronous_commit = off")  # A lost count does no harm.
        counts = session.state_db.ask(_query(session, schema, "count_work", work=work))
    # A first load has nothing to prune, so the work of this very run does not count.
    if any(unpruned - work >= _WORK_BETWEEN_PRUNINGS for (unpruned,) in counts()):
        prune(session)


def prune(session: Session) -> int:
    """Gives the number of receipts that went."""
    model, schema, state_db = session.model, session.schema, session.state_db
    table = session.state.quoted_name if model.stateful else _NO_ROWS
    with state_db.transaction():
        locks.take(state_db, locks.plan_key(model.target.full_name))
        state_db.later(_query(session, schema, "prune_plans", table=table, kept=KEPT_PLANS))
        same_rows = "span" if model.batching else "lower(span)"  # An open-ended one-shot grows.
        superseded = _query(
            session, schema, "superseded_receipts", same_rows=same_rows, kept=KEPT_RECEIPTS
        )
        ids = [receipt_id for (receipt_id,) in state_db.fetch(superseded)]
        # Beside the data first, or a receipt left there would look like one that state has missed.
        for ledger in filter(None, (session.data_ledger, session.ledger) if ids else ()):
            database = ledger.schema.database
            with database.transaction():
                listed = database.literal(ids)
                database.later(_query(session, ledger.schema, "delete_receipts", ids=listed))
        if model.stateful:
            state_db.later(_query(session, schema, "prune_failures", table=table, kept=KEPT_ERRORS))
    return len(ids)


def may_have_pruned_plan(session: Session, as_of: datetime) -> bool:
    if session.schema.version < 2:
        return False
    until = session.state_db.value(_query(session, session.schema, "pruned_until"))
    return bool(until and as_of <= until)


def _query(session: Session, schema: StateSchema, statement: str, **parts: object) -> str:
    name = schema.database.literal(session.model.target.full_name)
    return schema.query(statement, name=name, **parts)
