"""A twin is there to show what one version of the code gives, so it keeps nothing of another's."""

from datetime import datetime

from airflow_bollhav.core.references import quoted_target
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.writing import follows_query
from airflow_bollhav.engine.dropping import drop_relation
from airflow_bollhav.engine.session import Session
from airflow_bollhav.plan.windows import contract_span
from airflow_bollhav.state import locks


def fits_query(session: Session, now: datetime) -> bool | None:
    """Whether the table can take the columns that the model's query has today, if known."""
    model = session.model
    if not (follows_query(model) and session.storage.identity()):
        return True
    sample = contract_span(model, now)
    if model.grid:
        sample = model.grid.latest(sample.until if sample else now)
    run = ModelRun(model, sample, (sample,), now=now, connections=session.connections)
    try:
        select = run.resolve_sql(*((sample.since, sample.until) if sample else (None, None)))
    except Exception:  # It may be a user's function, whose fault the unit will report.
        return None
    return session.storage.fits_query(select) if select else None


def discard_if_edited(session: Session, now: datetime, *, runs_query: bool) -> bool:
    """Inside the transaction of a setup, whose plan then finds the table gone and loads afresh."""
    target, versions = session.model.target, session.versions
    if not (target._built and (record := versions.record())):
        return False
    # An edit to an upstream can change its columns too, and leave its fingerprint as it was.
    is_same = record.current == versions.current()
    if is_same and not (runs_query and fits_query(session, now) is False):
        return False
    locks.take(session.state_db, locks.grid_key(target.full_name))
    session.state_db.execute("")
    if not session.writes_by_connection:
        session.storage.reset()
        return True
    data = session.data_db
    numbers = session.state_db.value(session.schema.query("table_numbers"))
    parts = {"table": data.literal(quoted_target(target)), "ours": data.literal(numbers)}
    with data.transaction():
        # The environment's own views on it are defined again in their turn.
        if views := data.value(session.schema.query("own_views_on", **parts)):
            data.later(f"DROP VIEW {views}")
        drop_relation(data, target.schema_resolved, target.name_resolved)
    return True
