"""Read what the planner needs, and ask it. Nothing here writes."""

from dataclasses import replace
from datetime import datetime

from airflow_bollhav.core.intervals import Coverage, hull
from airflow_bollhav.core.request import Request
from airflow_bollhav.core.state_options import StateMode
from airflow_bollhav.core.writing import is_repeatable
from airflow_bollhav.engine.exchanging import check_finished
from airflow_bollhav.engine.expiring import expiry_facts
from airflow_bollhav.engine.renames import former_name
from airflow_bollhav.engine.session import Session
from airflow_bollhav.engine.table_tracking import inspect_table
from airflow_bollhav.engine.watching import changed_sources
from airflow_bollhav.plan import windows
from airflow_bollhav.plan.plan import Plan
from airflow_bollhav.plan.planner import make_plan, mode_of
from airflow_bollhav.plan.snapshot import Snapshot
from airflow_bollhav.plan.table_changes import TableFacts, needs_loaded
from airflow_bollhav.state import library


def preview(session: Session, request: Request, now: datetime) -> Plan:
    """What a run would do."""
    return make_plan(session.model, request, now, *look(session, request, now))


def expect_look(session: Session) -> None:
    """Have most of what `look` asks go in one round trip. State's tables must exist."""
    session.ledger.ask_table()
    session.versions.ask_superseded()
    library.expect(session.schema, session.model.target.full_name)
    if session.model.stateful:
        session.state.expect_snapshot()
    if session.model.batching:
        session.upstreams.expect()


def look(session: Session, request: Request, now: datetime) -> tuple[Snapshot, TableFacts]:
    """The model's state and its table, under the name that they are recorded by."""
    check_finished(session, [session.model.name])
    if session.versions.is_superseded():
        return Snapshot(superseded=True), TableFacts()
    with session.reading_as(former_name(session)):
        loaded = needs_loaded(session.model, mode_of(session.model, request))
        snapshot = take_snapshot(session, request, now)
        if session.model.source_watch and mode_of(session.model, request) is StateMode.AUTO:
            changed = changed_sources(session, now, snapshot.last_loads)
            snapshot = replace(snapshot, changed_at_source=changed)
        return snapshot, inspect_table(session, with_loaded=loaded)


def take_snapshot(session: Session, request: Request, now: datetime) -> Snapshot:
    model = session.model
    if not model.stateful:
        applied = Coverage() if is_repeatable(model) else session.ledger.loaded()
        return Snapshot(applied=applied, expiry=expiry_facts(session))
    state = session.state
    if len(session.schema.existing("library", state.name) or ()) < 2:
        return Snapshot(expiry=expiry_facts(session))
    found = library.find(session.schema, state.full_name)
    # In this order, a unit that lands in between counts as applied and not as lost.
    open_rows, applied = state.open_rows(), state.applied()
    mode = mode_of(model, request)
    auto = mode is StateMode.AUTO
    tracked = session.upstreams.tracked_gates() if auto else []
    watched = auto and model.source_watch
    if tracked or watched or not model.batching or (mode.redoes and not is_repeatable(model)):
        last_loads = state.last_loads(None)
    else:
        recent = windows.lookback_span(model, now) if auto else None
        last_loads = state.last_loads(recent.since) if recent else {}
    return Snapshot(
        registration=found and found[0],
        applied=applied,
        open_rows=open_rows,
        last_loads=last_loads,
        expiry=expiry_facts(session),
        outdated=session.versions.outdated(state.quoted_name),
        upstreams=session.upstreams.read(tracked, hull(last_loads)) if last_loads else {},
    )
