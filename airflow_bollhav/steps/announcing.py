"""Tell a model's readers what has landed since its last Asset event."""

from typing import Any

from airflow_bollhav.hooks.assets import model_asset
from airflow_bollhav.hooks.task_run import TaskRun
from airflow_bollhav.hooks.task_states import unfinished
from airflow_bollhav.state import locks
from airflow_bollhav.state.plan_notes import Landings, PlanNotes

_LAST_EVENT = "event"


def announce(task: TaskRun, *, in_attempt: int | None = None) -> str | None:
    """Have Airflow send an event once this task succeeds, or say why there is none.

    A task that loads, and announces in place of `publish`, gives the number of its attempt.
    """
    if task.request.schema_suffix or task.request.table_suffix or task.env_param:
        return "A run with a suffix or env param sends no Asset event."
    if task.dry_run or task.why_left_out():
        return "The model did not run."
    ti, publishes = task.ti, in_attempt is None and not task.takes_every_step
    key = _LAST_EVENT if publishes else f"event of {ti.task_id} {ti.map_index} {in_attempt}"
    if task.takes_every_step:  # Should it die after this, the task that follows a failure sends it.
        key = f"event after {task.run_clears} clears"
    with task.open_session() as session, session.state_db.transaction():
        if (run := task.stored_run(session, 0, 0)) is None:
            return "Nothing landed."
        locks.take(session.state_db, locks.plan_key(task.model.target.full_name))
        notes = task.notes(session, run)
        landings = notes.take_unannounced(unmarked_too=publishes and ti.try_number <= 1)
        if landings.intervals:
            notes.write(key, extra := _extra(landings))
        # With nothing new, this is the event of a try that died, or one cleared to be sent again.
        elif (extra := notes.read(key)) is None:
            return "Nothing landed."
    asset = model_asset(task.binding.model, task.binding.state_conn_id)
    # Airflow sends an event for each outlet that a task has when it succeeds.
    if asset not in task.operator.outlets:
        task.operator.outlets = [*task.operator.outlets, asset]
    task.context["outlet_events"][asset].extra = extra
    task.log.info("Publishing %s: %s", asset.name, extra)
    return None


def publish_has_ended(task: TaskRun) -> bool:
    """Clearing only failed tasks leaves `publish` as it was, so it will not run again."""
    states = task.step_states("publish") if task.run_clears else {}
    return bool(states) and not unfinished(states)


def forget_last_event(notes: PlanNotes) -> None:
    notes.write(_LAST_EVENT, None)


def _extra(landings: Landings) -> dict[str, Any]:
    window = landings.window
    return {
        "since": window and window.since.isoformat(),
        "until": window and window.until.isoformat(),
        "intervals": landings.intervals,
        "rows": landings.rows,
    }
