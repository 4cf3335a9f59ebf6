"""Build a table aside when its query no longer fits it, and swap it in once it is whole.

While this code has a twin there, every worker loads the twin. So no plan has to remember a rebuild,
and it can go on over any number of runs.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from airflow_bollhav.core.environments import is_rebuilding, rebuilt_twin
from airflow_bollhav.core.intervals import hull, label
from airflow_bollhav.core.model import Model, OnChange
from airflow_bollhav.core.request import Request
from airflow_bollhav.core.state_options import StateMode
from airflow_bollhav.core.writing import can_be_rebuilt, keeps_past_loads
from airflow_bollhav.engine.catching_up import Sides
from airflow_bollhav.engine.commits import RowGone
from airflow_bollhav.engine.dropping import drop_relation, forget_twin
from airflow_bollhav.engine.exchanging import exchange_tables, swap_of
from airflow_bollhav.engine.planning import preview
from airflow_bollhav.engine.session import Session
from airflow_bollhav.engine.twins import fits_query
from airflow_bollhav.errors import DefinitionError, PlanError
from airflow_bollhav.plan.plan import Plan, Reason, Unit
from airflow_bollhav.plan.planner import make_plan, mode_of
from airflow_bollhav.plan.snapshot import Snapshot, Status
from airflow_bollhav.state.exchanges import Exchange
from airflow_bollhav.state.queries import query

HANDED_OVER = UUID(int=1)
"""The run id of a live table's open rows, once the twin knows that they are to be loaded."""


class TwinGone(RowGone):
    """Another worker has swapped the twin in, or other code has discarded it."""


class _NotWhole(Exception):
    """Calls off an exchange."""


def twin_session(session: Session) -> Session:
    return session.beside(rebuilt_twin(session.model))


def twin_under_way(session: Session) -> Session | None:
    """The twin that this very code has begun."""
    twin = _any_twin(session) if can_be_rebuilt(session.model) else None
    return twin if twin and twin.versions.is_current_code() else None


def loaded_side(session: Session) -> Session:
    """Where the model's last setup has sent its loads. This needs none of its code."""
    twin = _any_twin(session)
    ours, theirs = (each.versions.record() for each in (session, twin)) if twin else (None, None)
    return twin if twin and ours and theirs and ours.own == theirs.own else session


def check_twin(session: Session) -> None:
    """Under one of the model's locks, before anything is written."""
    target = session.model.target
    is_twin = target._built and is_rebuilding(target.schema_suffix)
    if is_twin and not session.versions.is_current_code():
        raise TwinGone


def is_wanted(model: Model, request: Request) -> bool:
    """Rows that only earlier loads gave are never lost by default."""
    by_default = model.on_change is None and not (model.batching or keeps_past_loads(model))
    unasked = by_default or model.on_change is OnChange.REBUILD
    return request.outdated or (unasked and mode_of(model, request) is not StateMode.DISCOVER)


def needs_rebuild(session: Session, request: Request, now: datetime, plan: Plan) -> bool:
    """Whether a run with that plan for the live table loads a twin instead."""
    model = session.model
    has_work = plan.units or plan.left_outdated
    if not (has_work and can_be_rebuilt(model)) or request.mark_applied:
        return False
    if twin_under_way(session):
        return fits_query(session, now) is not True
    return bool(plan.units) and is_wanted(model, request) and fits_query(session, now) is False


def twin_request(session: Session, request: Request) -> Request:
    """With no begin, a model's history is what its live table has."""
    model = session.model
    known = hull([*session.state.applied(), *session.state.open_rows()]) if model.batching else None
    if request.since or request.latest or model.contract.begin or not known:
        return request
    since, mode = known.since, mode_of(model, request)
    return replace(request, since=since, until=request.until, reload=False, state_mode=mode)


def hand_over(sides: Sides) -> None:
    """Have the twin load again what was reset, or was loaded live, since it did."""
    sides.reopen_overtaken(sides.live.state.take_open_rows(HANDED_OVER))


def check_makeable(sides: Sides) -> None:
    if lost := sides.unmakeable():
        model = sides.live.model
        raise PlanError(
            f"{model.name} no longer fits its table, and cannot be rebuilt: what its rows of "
            f"{label(hull(lost), model.zone)} were made from has expired. Change the query back, "
            "or alter the table to fit it."
        )


def as_live_plan(session: Session, twin_plan: Plan) -> Plan:
    """To the twin all is outstanding. The live table's state is left as it is."""
    applied, is_batched = session.state.applied(), bool(session.model.batching)

    def told(unit: Unit) -> Unit:
        is_there = not is_batched or (unit.interval and applied.overlaps(unit.interval))
        return Unit(unit.interval, Reason.OUTDATED) if is_there else unit

    note = (
        "Its query no longer fits its table, so it is rebuilt aside, in "
        f"{rebuilt_twin(session.model).target.schema_resolved}, and swapped in once that is whole."
    )
    units = [told(unit) for unit in twin_plan.units]
    return Plan(mode=twin_plan.mode, window=twin_plan.window, units=units, notes=[note])


def foresee_rebuild(session: Session, request: Request, now: datetime, plan: Plan) -> Plan:
    """What a run would make of its plan for the live table. Nothing is written."""
    if needs_rebuild(session, request, now, plan):
        twin, asked = twin_session(session), twin_request(session, request)
        check_makeable(Sides(session, twin))
        if twin_under_way(session):
            return as_live_plan(session, preview(twin, asked, now))
        return as_live_plan(session, make_plan(twin.model, asked, now, Snapshot()))
    has_work = plan.units or plan.left_outdated
    if not (has_work and can_be_rebuilt(session.model)) or fits_query(session, now) is not False:
        return plan
    note = (
        "Its query no longer fits its table, so each load is refused until you rebuild it with "
        "--outdated or the param outdated."
    )
    return replace(plan, notes=[*plan.notes, note])


def swap_in_if_whole(session: Session) -> list[str]:
    """Call it outside any transaction. Gives notes."""

    def verify() -> None:
        if not (twin := twin_under_way(session)):
            raise TwinGone
        hand_over(sides := Sides(session, twin))
        if shortfall := sides.shortfall():
            raise _NotWhole(shortfall)

    session.reconnect_if_broken()
    try:
        if not (twin := twin_under_way(session)):
            return []
        # Without the locks first, or each worker would wait for the units of the others.
        if shortfall := Sides(session, twin).shortfall():
            raise _NotWhole(shortfall)
        exchange = Exchange([swap_of(session, twin.model.target)], "rebuild")
        notes = exchange_tables(session, exchange, [session.model], verify)
    except TwinGone:
        return []
    except _NotWhole as shortfall:
        return [f"The old table stays for now, as the new one {shortfall}."]
    return ["The rebuilt table has taken the old one's place.", *notes]


def discard_twin(session: Session) -> None:
    """In a setup's transaction, for a rebuild that today's code has no use for."""
    if twin := _any_twin(session):
        target = twin.model.target
        forget_twin(twin.schema, target.full_name, twin.state.name)
        with twin.data_db.transaction():
            if twin.data_ledger:
                twin.data_ledger.forget()
            drop_relation(twin.data_db, target.schema_resolved, target.name_resolved)


def progress(session: Session) -> tuple[str, bool] | None:
    """Of a rebuild under way: a sentence, and whether a load has failed. Nothing is written."""
    if not (twin := twin_under_way(session)):
        return None
    failed = [row for row, status in twin.state.open_rows().items() if status is Status.ERROR]
    if failed:
        what = f"has failed to load {label(failed[0], session.model.zone)}"
    else:
        what = Sides(session, twin).shortfall() or "is whole, but has not been swapped in"
    return f"It is being rebuilt aside, and the new table {what}. A run carries on.", bool(failed)


def _any_twin(session: Session) -> Session | None:
    """Another role's rebuilds are none of ours, so a schema that we may not read has none."""
    target = session.model.target
    if target.storage_kind.exchange and not target._built:
        with suppress(DefinitionError):  # Its name leaves no room for the suffix.
            twin = twin_session(session)
            readable = query("may_read", schema_name=twin.state_db.literal(twin.schema.name))
            if twin.state_db.read(readable) and twin.versions.record():
                return twin
    return None
