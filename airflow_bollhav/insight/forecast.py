"""What a run would do, and what that would set off downstream. Nothing is written."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from airflow_bollhav.core.intervals import Intervals, TZInterval, hull, label
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.request import Request
from airflow_bollhav.engine.planning import look, take_snapshot
from airflow_bollhav.engine.rebuilding import foresee_rebuild
from airflow_bollhav.engine.renames import former_name
from airflow_bollhav.engine.session import Session
from airflow_bollhav.errors import BollhavError, ConnectError
from airflow_bollhav.insight.projection import Projection
from airflow_bollhav.plan.blocks import Block
from airflow_bollhav.plan.gates import Gates
from airflow_bollhav.plan.plan import Plan, Reason
from airflow_bollhav.plan.planner import make_plan
from airflow_bollhav.plan.requirements import Gate, gates_of
from airflow_bollhav.plan.snapshot import BlockKind, OpenRow, Registration, Status, Upstream
from airflow_bollhav.plan.windows import registration_of
from airflow_bollhav.state.versions import VersionRecord

Blocks = Mapping[TZInterval | None, Block]
Projections = dict[str, Projection]
"""By full name."""


@dataclass
class ModelForecast:
    """One model's part in a run."""

    model: Model
    plan: Plan | None = None
    blocks: Blocks = field(default_factory=dict)
    refusal: str | None = None
    left_stale: Intervals = ()
    """What this run makes stale, and leaves to the next one."""

    @property
    def landing(self) -> Intervals:
        planned = self.plan.intervals if self.plan else []
        return [each for each in planned if each not in self.blocks]


@dataclass(frozen=True)
class UnitRange:
    """Neighbouring units that run for one reason, or are held back for one."""

    interval: TZInterval | None
    count: int
    reason: Reason
    block: Block | None = None


class Forecast:
    """Give it models upstreams first. Each is planned as if those before it had loaded."""

    def __init__(self, now: datetime, *, sees_tables: bool = True) -> None:
        """Models rebuilt from the library have no way to their tables."""
        self.now, self._sees_tables = now, sees_tables
        self._loaded: Projections = {}
        self._registrations: dict[str, Registration] = {}
        self._versions: dict[str, VersionRecord] = {}
        self._eventually: Projections = {}
        """After the next run too, which loads what this one leaves stale."""

    def add(self, session: Session, request: Request | None) -> ModelForecast:
        """With no `request`, the model is not part of the run and can only become stale."""
        model = session.model
        try:
            prospect = self.plan_run(session, request) if request else ModelForecast(model)
            prospect.left_stale = self._left_stale(session, prospect.landing)
        except ConnectError:
            raise
        except BollhavError as error:
            return ModelForecast(model, refusal=str(error) if request else None)
        if model.stateful and (landing := [*prospect.landing, *prospect.left_stale]):
            self._eventually[model.target.full_name] = Projection(
                model, landing, wiped=not model.batching
            )
        return prospect

    def plan_run(self, session: Session, request: Request) -> ModelForecast:
        """The model's own turn, with no look at what it leaves stale. A refusal is raised."""
        model = session.model
        session.versions.forecast = self._versions
        session.expiries.assumed = self._registrations
        session.expiries.forecast = {n: p.expiry for n, p in self._loaded.items() if p.expiry}
        plan = self._plan(session, request, self._loaded)
        if self._sees_tables:
            plan = foresee_rebuild(session, request, self.now, plan)
        prospect = ModelForecast(model, plan, self._blocks(session, plan))
        self._foresee_version(session, bool(prospect.landing))
        if model.stateful:
            self._loaded[model.target.full_name] = _projection(session, plan, prospect.blocks)
            self._registrations[model.target.full_name] = registration_of(model)
        return prospect

    def loading_first(self, session: Session) -> list[tuple[Gate, Intervals]]:
        """The model's gates whose upstream this run loads, each with what it loads."""
        return [
            (gate, earlier.landed)
            for gate in self._reached(session, gates_of(session.model))
            if (earlier := self._loaded.get(gate.registered_as)) and not gate.on_itself
        ]

    def _foresee_version(self, session: Session, lands: bool) -> None:
        with session.reading_as(former_name(session)) if self._sees_tables else nullcontext():
            record = session.versions.record()
        if record and lands and not session.model.batching:
            record = replace(record, landed=session.versions.current())
        if record:
            self._versions[session.model.target.full_name] = record

    def _blocks(self, session: Session, plan: Plan) -> Blocks:
        model, intervals = session.model, plan.intervals
        if model.curfew and model.curfew.blocks(self.now):
            curfew = Block(BlockKind.NOT_DUE, f"{model.name} is under curfew")
            return dict.fromkeys(intervals, curfew)
        gates, loaded = gates_of(model), self._loaded
        if not (gates and intervals):
            return {}
        if model.sequential:  # Its gate on itself counts on the plan's earlier units.
            loaded = loaded | {model.target.full_name: _projection(session, plan, {})}
        checker = Gates(model, self._upstreams(session, gates, hull(intervals), loaded), self.now)
        blocks = {each: block for each in intervals if (block := checker.check(each).block)}
        if model.sequential and blocks:
            first = next(iter(blocks))
            return dict.fromkeys(intervals[intervals.index(first) :], blocks[first]) | blocks
        return blocks

    def _left_stale(self, session: Session, landing: Intervals) -> Intervals:
        model = session.model
        gates = self._reached(session, gates_of(model))
        reads_changes = any(gate.registered_as in self._eventually for gate in gates)
        if not (model.stateful and (reads_changes or (model.sequential and landing))):
            return []
        own = {model.target.full_name: Projection(model, landing)} if landing else {}
        changes = self._eventually | own
        before, after = (self._plan(session, Request(), each).units for each in ({}, changes))
        settled = {*landing, *(unit.interval for unit in before)}
        return [u.interval for u in after if u.reason is Reason.STALE and u.interval not in settled]

    def _plan(self, session: Session, request: Request, loaded: Projections) -> Plan:
        if self._sees_tables:
            snapshot, table = look(session, request, self.now)
        else:
            snapshot, table = take_snapshot(session, request, self.now), None
        if loaded:
            gates = [gate for gate in gates_of(session.model) if gate.key in snapshot.upstreams]
            upstreams = self._upstreams(session, gates, hull(snapshot.last_loads), loaded)
            snapshot = replace(snapshot, upstreams=upstreams)
        return make_plan(session.model, request, self.now, snapshot, table)

    def _upstreams(
        self,
        session: Session,
        gates: Sequence[Gate],
        span: TZInterval | None,
        loaded: Projections,
    ) -> dict[str, Upstream | None]:
        """The model's upstreams once the `loaded` models have had their turn."""
        has_window = bool(session.model.batching or session.model.contract.begin)
        found = session.upstreams.read(gates, span, self._registrations)
        for gate in self._reached(session, gates):
            if projection := loaded.get(gate.registered_as):
                by_time = gate.contract.needs_time and has_window
                found[gate.key] = projection.applied_to(found[gate.key], self.now, by_time=by_time)
        return found

    def _reached(self, session: Session, gates: Sequence[Gate]) -> list[Gate]:
        return session.upstreams.reached(gates, self._registrations)


def _projection(session: Session, plan: Plan, blocks: Blocks) -> Projection:
    model, planned = session.model, set(plan.intervals)
    left_open = [OpenRow(each, Status.PENDING) for each in plan.seed if each not in planned]
    left_open += [
        OpenRow(each, Status.BLOCKED, block.kind, block.cause) for each, block in blocks.items()
    ]
    wiped = plan.wipe or bool(planned and not model.batching)
    oldest_kept = None
    if plan.redone and not wiped:
        loads = session.state.last_loads(None)
        kept = (last.landed_at or last.as_of for row, last in loads.items() if row not in planned)
        oldest_kept = min(kept, default=datetime.now(UTC))
    landed = [each for each in plan.intervals if each not in blocks]
    return Projection(model, landed, left_open, plan.drop, wiped, oldest_kept, plan.expiry)


def _ranges(prospect: ModelForecast) -> list[UnitRange]:
    """The plan in few lines. A blocked range carries the block of its first unit."""
    found: list[UnitRange] = []
    for unit in prospect.plan.units if prospect.plan else ():
        block, last = prospect.blocks.get(unit.interval), found[-1] if found else None
        if last and last.interval and unit.interval and last.interval.until == unit.interval.since:
            alike = (last.block and last.block.kind) == (block and block.kind)
            if alike and last.reason is unit.reason:
                joined = hull([last.interval, unit.interval])
                found[-1] = replace(last, interval=joined, count=last.count + 1)
                continue
        found.append(UnitRange(unit.interval, 1, unit.reason, block))
    return found


def to_dict(prospect: ModelForecast) -> dict[str, Any]:
    plan, zone = prospect.plan, prospect.model.zone
    return {
        "model": prospect.model.target.full_name,
        "mode": plan and plan.mode,
        "runs": len(plan.units) - len(prospect.blocks) if plan else 0,
        "blocked": len(prospect.blocks),
        "left_stale": len(prospect.left_stale),
        "outdated": plan.left_outdated if plan else 0,
        "expired": [
            {"since": span.since, "until": span.until, "label": label(span, zone)}
            for span in (plan.expiry.expired if plan and plan.expiry else ())
        ],
        "wipes": bool(plan and plan.wipe),
        "refusal": prospect.refusal,
        "notes": list(plan.notes) if plan else [],
        "intervals": [
            {
                "since": each.interval and each.interval.since,
                "until": each.interval and each.interval.until,
                "label": label(each.interval, zone),
                "count": each.count,
                "reason": each.reason,
                "blocked": each.block and each.block.cause,
                "waits_for": [unmet.gate.registered_as for unmet in each.block.unmet]
                if each.block
                else [],
            }
            for each in _ranges(prospect)
        ],
    }
