"""Before any unit runs: the assets, the state rows and the plan."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

import psycopg

from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.receipts import Receipt
from airflow_bollhav.core.request import Request
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.state_options import StateMode
from airflow_bollhav.core.writing import Clearing, can_be_rebuilt, resets_each_run
from airflow_bollhav.engine import rebuilding
from airflow_bollhav.engine.catching_up import Sides
from airflow_bollhav.engine.exchanging import check_finished, finish_exchanges
from airflow_bollhav.engine.expiring import delete_expired, record_expiry
from airflow_bollhav.engine.planning import expect_look, preview
from airflow_bollhav.engine.pruning import prune_when_due
from airflow_bollhav.engine.renames import carry_state_over
from airflow_bollhav.engine.session import Session
from airflow_bollhav.engine.table_tracking import record_table
from airflow_bollhav.engine.twins import discard_if_edited, fits_query
from airflow_bollhav.engine.views import record_liveness, with_edited_view
from airflow_bollhav.errors import StateError
from airflow_bollhav.plan import windows
from airflow_bollhav.plan.plan import Plan
from airflow_bollhav.state import library, locks
from airflow_bollhav.targets.protocol import Load


@dataclass(frozen=True)
class PlanKey:
    """Store the plan under `run_key`, in the commit that makes state ready for it."""

    run_key: str
    origin: Mapping[str, Any] = field(default_factory=dict)


def bootstrap(session: Session) -> None:
    """Create whichever state tables are missing, and migrate ours."""
    with _explaining_refusals(session):
        session.schema.ensure(session.state.definitions() if session.model.stateful else {})
        if session.data_ledger:
            session.data_ledger.schema.ensure({})
            finish_exchanges(session)


def set_up(
    session: Session,
    request: Request,
    now: datetime,
    *,
    run_id: UUID | None = None,
    store_as: PlanKey | None = None,
    runs_query: bool = False,
) -> tuple[ModelRun, Plan]:
    """Plan a run and make the assets and state ready for it, all or nothing.

    With `runs_query`, a table that no longer fits the model's query may be rebuilt aside.
    """
    model, state_db = session.model, session.state_db
    windows.asked_bounds(model, request)
    bootstrap(session)
    with _explaining_refusals(session):
        _wipe_before_emptying(session, request, now)
        with state_db.transaction(), state_db.remembering():
            locks.take(state_db, locks.plan_key(model.target.full_name))
            expect_look(session)
            carry_state_over(session)
            discarded = discard_if_edited(session, now, runs_query=runs_query)
            plan = _settled_plan(session, request, now)
            if discarded:
                plan = replace(plan, notes=["Other code had made it here, so it starts afresh."])
            run = as_run(session, request, now, run_id or uuid4(), plan)
            if is_aside := runs_query and rebuilding.needs_rebuild(session, request, now, plan):
                plan = _make_ready_aside(session, request, run, plan)
                run = as_run(session, request, now, run.run_id, plan)
            elif not plan.skips:
                if plan.units and runs_query and rebuilding.twin_under_way(session):
                    rebuilding.discard_twin(session)  # The live table has been made to fit.
                plan = _make_ready(session, run, plan, store_as.origin if store_as else {})
            if store_as:
                session.ledger.store_plan(store_as.run_key, run, store_as.origin)
        if plan.expiry and plan.expiry.undeleted:
            delete_expired(session)
        if is_aside and not plan.units:  # No worker follows, and the last one may have died.
            plan = replace(plan, notes=[*plan.notes, *rebuilding.swap_in_if_whole(session)])
        prune_when_due(session, len(plan.units) + bool(store_as))
    return run, plan


def set_up_again(session: Session, run: ModelRun) -> None:
    """For a run that keeps its plan. The fix before a clear may be a new column, or other code."""
    bootstrap(session)
    with session.state_db.transaction():
        locks.take(session.state_db, locks.plan_key(session.model.target.full_name))
        check_finished(session, [session.model.name])
        if not session.versions.is_superseded():
            session.storage.prepare(run)
            _record_version(session)


def rebuild_if_due(session: Session, request: Request, run: ModelRun) -> None:
    """For a worker that may have newer code than its run's setup, as after a fix and a clear."""
    model, now = session.model, run.now
    if not (can_be_rebuilt(model) and rebuilding.is_wanted(model, request)):
        return
    with _explaining_refusals(session), session.state_db.transaction():
        locks.take(session.state_db, locks.plan_key(model.target.full_name))
        if not rebuilding.twin_under_way(session) and fits_query(session, now) is False:
            plan = preview(session, request, now)
            if not plan.skips:
                _make_ready_aside(session, request, run, plan)


def as_run(session: Session, request: Request, now: datetime, run_id: UUID, plan: Any) -> ModelRun:
    """`plan` is a fresh plan or a stored one."""
    return ModelRun(
        session.model,
        plan.window,
        plan.intervals,
        run_id,
        is_reload=request.reload,
        is_latest=request.latest and not request.reload,
        is_backfill=not (request.latest or request.reload),
        now=now,
        connections=session.connections,
    )


def _wipe_before_emptying(session: Session, request: Request, now: datetime) -> None:
    """With two commits, state goes first: an emptied table must never look applied."""
    model = session.model
    torch = StateMode.TORCH in (request.state_mode, model.state and model.state.mode)
    if session.shares_commit or not (model.stateful and (torch or resets_each_run(model))):
        return
    if preview(session, request, now).empty and session.storage.holds_rows() is not False:
        with session.state_db.transaction():
            session.state.wipe()


def _settled_plan(session: Session, request: Request, now: datetime) -> Plan:
    plan = preview(session, request, now)
    if plan.wipe or plan.drop or plan.waive or plan.restore:
        # Rows are about to change under running units, so wait for those and look again.
        locks.take(session.state_db, locks.grid_key(session.model.target.full_name))
        session.state_db.execute("")
        plan = preview(session, request, now)
    return plan


def _make_ready(session: Session, run: ModelRun, plan: Plan, origin: Mapping[str, Any]) -> Plan:
    plan = with_edited_view(session, run, plan)
    run.intervals = plan.intervals
    _ready_table(session, run, plan)
    _record_version(session)
    if session.model.stateful:
        _ready_state(session, run, plan, origin)
    if plan.empty:
        session.ledger.forget()
    return plan


def _make_ready_aside(session: Session, request: Request, run: ModelRun, plan: Plan) -> Plan:
    """Set the twin up in the model's place. The live table and what it has applied stay."""
    _record_version(session)
    sides = Sides(session, twin := rebuilding.twin_session(session))
    rebuilding.check_makeable(sides)
    bootstrap(twin)
    rebuilding.hand_over(sides)
    for asked in (*sides.waivers(), rebuilding.twin_request(session, request)):
        _, twin_plan = set_up(twin, asked, run.now, run_id=run.run_id, runs_query=True)
    if not plan.wipe:
        library.register(session.schema, session.model)
    if session.model.batching and not plan.wipe:  # Its readers are to wait for the new intervals.
        session.state.retry(plan.intervals, rebuilding.HANDED_OVER)
        session.state.seed(plan.seed, rebuilding.HANDED_OVER)
    return rebuilding.as_live_plan(session, twin_plan)


def _ready_table(session: Session, run: ModelRun, plan: Plan) -> None:
    if plan.empty:
        session.storage.reset()
    if session.storage.is_misarranged():
        locks.take(session.state_db, locks.grid_key(session.model.target.full_name))
        session.state_db.execute("")
        session.storage.rearrange()
    with session.storage.kept_open(writes=True):
        session.storage.prepare(run)
        for interval in plan.clear:
            _clear(session, run, interval)
        record_table(session, afresh=plan.empty)


def _clear(session: Session, run: ModelRun, interval: TZInterval) -> None:
    receipt = Receipt(
        since=interval.since, until=interval.until, plan_id=uuid4(), as_of=run.now, rows=0
    )
    with closing(session.storage.begin(Load(run, interval, Clearing.INTERVAL))) as write:
        write.write([])
        write.commit(receipt)
    session.ledger.add(receipt)


def _record_version(session: Session) -> None:
    stateful = session.model.stateful
    if session.versions.save(session.state.quoted_name if stateful else None):
        rebuilding.discard_twin(session)


def _ready_state(session: Session, run: ModelRun, plan: Plan, origin: Mapping[str, Any]) -> None:
    state = session.state
    library.register(session.schema, session.model)
    record_liveness(session, run)
    if plan.wipe:
        state.wipe()
    state.drop(plan.drop)
    record_expiry(session, plan)
    state.retry(plan.intervals, run.run_id)
    state.reopen(plan.redone, run.run_id)
    state.seed(plan.seed, run.run_id)
    state.waive(plan.waive, run.run_id, run.now, origin)


@contextmanager
def _explaining_refusals(session: Session) -> Iterator[None]:
    try:
        yield
    except psycopg.errors.ReadOnlySqlTransaction:
        raise StateError(
            f"{session.model.name} cannot be set up, as its database is read-only. Connect to the "
            "primary server, with a role whose default_transaction_read_only is off."
        ) from None
    except psycopg.errors.InsufficientPrivilege as error:
        raise StateError(
            f"{session.model.name} cannot be set up: {error.diag.message_primary}. Grant that to "
            "the connection's role."
        ) from None
