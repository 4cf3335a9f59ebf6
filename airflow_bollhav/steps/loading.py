"""Load one part of a run's plan, interval by interval."""

import time
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from airflow.sdk.exceptions import AirflowFailException

from airflow_bollhav.core.plurals import counted
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.writing import runs_in_order
from airflow_bollhav.engine.attempt import Attempt
from airflow_bollhav.engine.outcomes import Applied, Blocked, Failed, Outcome, describe
from airflow_bollhav.engine.runner import is_trouble
from airflow_bollhav.engine.session import Session
from airflow_bollhav.engine.setup import bootstrap, rebuild_if_due
from airflow_bollhav.engine.work import work_of
from airflow_bollhav.engine.worker import Blocks, Worker
from airflow_bollhav.errors import BollhavError, StateError
from airflow_bollhav.hooks.queued_runs import read_queue
from airflow_bollhav.hooks.task_run import TaskRun, masked_traceback
from airflow_bollhav.state.plan_notes import EVENT_OVERDUE
from airflow_bollhav.steps import waiting
from airflow_bollhav.steps.announcing import announce, publish_has_ended
from airflow_bollhav.steps.planning import Part
from airflow_bollhav.steps.progress import LoadProgress
from airflow_bollhav.steps.redoing import reopen_cleared
from airflow_bollhav.steps.waiting import Deferral
from airflow_bollhav.telling.metrics import count_outcome
from airflow_bollhav.triggers.contracts import ContractTrigger
from airflow_bollhav.triggers.readiness import Wake, ready_and_untried


def load_part(
    task: TaskRun,
    part: Part,
    event: dict[str, Any],
    kept: dict[str, Any],
    *,
    slots: int | None = None,
    redo_if_cleared: bool = True,
) -> Deferral | None:
    """`load_intervals` for a task that has a `setup` before it and a `publish` after it."""
    if not kept and (deferral := waiting.after_earlier_tasks(task)):
        return deferral
    deferral = load_intervals(task, part, event, kept, slots=slots, redo_if_cleared=redo_if_cleared)
    if not deferral and publish_has_ended(task):
        announce(task, in_attempt=task.attempt_number)
    return deferral


def load_intervals(
    task: TaskRun,
    part: Part,
    event: dict[str, Any],
    kept: dict[str, Any],
    *,
    slots: int | None = None,
    redo_if_cleared: bool = True,
) -> Deferral | None:
    """Load what is ready, and raise if the task should fail or be skipped.

    After a `Deferral`, call it again with the trigger's `event` and what was `kept`. Both are empty
    at first. `slots` is how many instances of the task Airflow runs at once.
    """
    first, stop = part["from"], part["to"]
    progress = LoadProgress(**kept) if kept else LoadProgress(list(range(first, stop)))
    with task.open_session() as session:
        run = _stored_run(task, session, first, stop)
        bootstrap(session)  # An older release may have stored the plan.
        if task.runs_query:
            rebuild_if_due(session, task.request, run)
        this_try = task.note_try(task.notes(session, run))
        redoes = this_try.cleared and redo_if_cleared
        attempt = _attempt(task, this_try.attempt, redoes=redoes)
        worker = _worker(task, session, run, attempt)
        indexes = {run.intervals[index - first]: index for index in progress.waiting}
        if redoes and not kept:
            for interval, refusal in reopen_cleared(task, session, run, worker).items():
                progress.add_trouble(refusal)
                del indexes[interval]
        outcomes = _logged(task, worker.run_all(list(indexes)))
        late = progress.count(task, outcomes, indexes)
        wake = event.get("wake")
        if wake == Wake.OTHERS_STARVE:
            progress.helps = _load_for_others(task, session, part, event["from"], attempt)
        is_over = wake == Wake.TIMED_OUT or 0 < (progress.deadline or 0) <= time.time()
        if late and (is_over or waiting.has_timed_out(task, session, run)):
            progress.add_trouble(waiting.give_up(task, session, run, late))
            late = {}
        if progress.troubles or work_of(task.model, task.binding.execute).commits_itself:
            session.close()  # No other model gets a connection in an unknown state.
    _log_totals(task, outcomes)
    for note in worker.notes:
        task.log.info("%s", note)
    if late and not (progress.retryable and attempt.retry_left):
        queue = read_queue(task)
        # What only its own previous interval holds back gives way because that one has.
        unmet = next(iter(late.values())).unmet
        follows = bool(unmet) and all(each.gate.on_itself for each in unmet)
        if not (follows or queue.held_up):
            return _deferral(task, part, progress, late, slots, queue.ignored)
        if not progress.troubles:
            raise waiting.give_way(task, late, queue.held_up or "a queued run")
    if progress.troubles:
        raise _failure(progress, outcomes, alone=stop - first == 1)
    return None


def _stored_run(task: TaskRun, session: Session, *bounds: int) -> ModelRun:
    if (run := task.stored_run(session, *bounds)) is None:
        raise StateError(
            f"The plan of {task.model.name} for this run is no longer in the state database. "
            "Trigger a new run with since and until."
        )
    return run


def _attempt(task: TaskRun, number: int, *, redoes: bool) -> Attempt:
    attempt = task.attempt
    # A task that fails can send no event, so another run may have to count what it landed.
    is_overdue = task.takes_every_step or publish_has_ended(task)
    origin = attempt.origin | EVENT_OVERDUE if is_overdue else attempt.origin
    return replace(attempt, number=number, origin=origin, redoes=attempt.redoes or redoes)


def _worker(task: TaskRun, session: Session, run: ModelRun, attempt: Attempt) -> Worker:
    return Worker(session, run, work_of(task.model, task.binding.execute), attempt)


def _load_for_others(
    task: TaskRun, session: Session, part: Part, first: int, attempt: Attempt
) -> bool:
    """Load the ready intervals of instances that cannot start. True if that got anywhere."""
    task.log.info("Waiting instances fill every slot, so this one loads what is ready.")
    run = _stored_run(task, session, first)
    attempt = replace(attempt, waits_for_locks=False, retry_left=True)
    own = set(run.intervals[max(part["from"] - first, 0) : max(part["to"] - first, 0)])
    others = [each for each in run.intervals if each not in own]
    ready = ready_and_untried(session, run, others, attempt)
    outcomes = _logged(task, _worker(task, session, run, attempt).run_all(ready))
    return not any(isinstance(outcome, Blocked) for outcome in outcomes)


def _deferral(
    task: TaskRun,
    part: Part,
    progress: LoadProgress,
    late: Blocks,
    slots: int | None,
    ignored_runs: list[str],
) -> Deferral:
    progress.deadline = progress.deadline or time.time() + task.binding.wait_timeout.total_seconds()
    waiting.log_wait(task, late, progress.deadline)
    trigger = ContractTrigger.for_task(
        task,
        progress.deadline,
        progress.waiting[:1] if task.model.sequential else progress.waiting,
        slots if progress.helps and not runs_in_order(task.model) else None,
        part["of"],
        ignored_runs,
        asks_source=any(block.is_source_late for block in late.values()),
    )
    return Deferral(trigger, asdict(progress))


def _failure(progress: LoadProgress, outcomes: list[Outcome], *, alone: bool) -> Exception:
    """One error that names each bad interval. An instance of one interval is named by its label."""
    errors = [outcome.error for outcome in outcomes if isinstance(outcome, Failed)]
    if alone and errors and not isinstance(errors[0], BollhavError):
        return errors[0]  # As the reader raised it, for callbacks and retry policies.
    return (BollhavError if progress.retryable else AirflowFailException)(progress.summary())


def _logged(task: TaskRun, outcomes: Iterable[Outcome]) -> list[Outcome]:
    seen, redact = [], task.attempt.redact
    for outcome in outcomes:
        line = redact(describe(task.model, outcome))
        if isinstance(outcome, Failed) and not isinstance(outcome.error, BollhavError):
            task.log.error("%s\n%s", line, masked_traceback(outcome.error))
        else:
            (task.log.warning if is_trouble(outcome) else task.log.info)("%s", line)
        count_outcome(task.model, outcome)
        seen.append(outcome)
        task.sessions.raise_if_stopped()
    return seen


def _log_totals(task: TaskRun, outcomes: list[Outcome]) -> None:
    if len(outcomes) > 1:
        applied = [outcome for outcome in outcomes if isinstance(outcome, Applied)]
        rows, seconds = sum(a.rows for a in applied), sum(a.seconds for a in applied)
        amounts = counted(len(applied), "interval"), counted(rows, "row")
        task.log.info("Applied %s: %s in %.1f s.", *amounts, seconds)
