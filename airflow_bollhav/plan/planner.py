"""Decide what a run does with one model."""

from dataclasses import replace
from datetime import datetime

from airflow_bollhav.core.model import Model
from airflow_bollhav.core.request import Request
from airflow_bollhav.core.state_options import StateMode
from airflow_bollhav.errors import PlanError
from airflow_bollhav.plan.batched import plan_batched
from airflow_bollhav.plan.one_shot import plan_one_shot
from airflow_bollhav.plan.plan import Plan
from airflow_bollhav.plan.snapshot import Snapshot


def make_plan(model: Model, request: Request, now: datetime, snapshot: Snapshot) -> Plan:
    if request.mark_applied and not model.stateful:
        raise PlanError(
            f"{model.name} has no state to mark applied. Add state=State(), or leave it out "
            "with tags."
        )
    planner = plan_batched if model.batching else plan_one_shot
    plan = planner(model, request, mode_of(model, request), now, snapshot)
    if not request.mark_applied:
        return plan
    # Giving up on a day must not give up on a table that has no days.
    meant = [each for each in plan.intervals if each or request.state_mode]
    return replace(plan, units=(), waive=meant)


def mode_of(model: Model, request: Request) -> StateMode:
    if request.mark_applied:
        return StateMode.DISCOVER
    if request.reload and request.state_mode is not StateMode.TORCH:
        return StateMode.BULLDOZER
    if request.state_mode:
        return request.state_mode
    has_time = model.batching or (model.contract.begin and not request.latest)
    if request.has_window and has_time:
        return (model.state and model.state.mode) or StateMode.BULLDOZER
    return StateMode.AUTO
