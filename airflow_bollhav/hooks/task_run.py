"""One model in one DAG run, as any of its tasks sees it."""

import hashlib
import json
import traceback
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal

from airflow.sdk import Context
from airflow.sdk.exceptions import AirflowFailException
from airflow.sdk.log import redact  # type: ignore[attr-defined]

from airflow_bollhav.core.environments import read_environment
from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.overrides import with_overrides
from airflow_bollhav.core.request import Request
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.state_options import StateMode
from airflow_bollhav.core.writing import is_repeatable, resets_each_run
from airflow_bollhav.engine.attempt import Attempt
from airflow_bollhav.engine.runner import request_for
from airflow_bollhav.engine.session import Session
from airflow_bollhav.engine.setup import as_run
from airflow_bollhav.engine.signals import interrupt_on_sigterm
from airflow_bollhav.engine.work import work_of
from airflow_bollhav.environments.membership import check_apart, find_environment
from airflow_bollhav.errors import DefinitionError, PlanError, SettingsError, TagExpressionError
from airflow_bollhav.hooks.binding import Binding
from airflow_bollhav.hooks.params import check_names, read_params
from airflow_bollhav.hooks.task_sessions import TaskSessions
from airflow_bollhav.hooks.task_states import TaskStates, task_states, unfinished
from airflow_bollhav.hooks.tries import TaskTry, place_try
from airflow_bollhav.plan.planner import mode_of
from airflow_bollhav.plan.windows import window_at
from airflow_bollhav.project.selection import select
from airflow_bollhav.state.plan_notes import EVENT_DUE, PlanNotes

REFUSALS = (DefinitionError, PlanError, SettingsError)


@contextmanager
def running_as_task() -> Iterator[None]:
    """Airflow retries a task that SIGTERM stopped, but not one that would only be refused again."""
    try:
        with interrupt_on_sigterm():
            yield
    except REFUSALS as error:
        raise AirflowFailException(str(error)) from None


def masked_traceback(error: BaseException) -> str:
    """LocalExecutor copies a task's log to the scheduler's output before Airflow masks it."""
    return str(redact("".join(traceback.format_exception(error)).rstrip()))


class TaskRun:
    """A task that takes every step itself names itself as the setup, and gives its `binding`."""

    def __init__(
        self,
        setup_task_id: str,
        context: Context,
        binding: Binding | None = None,
        sessions: TaskSessions | None = None,
    ) -> None:
        self.setup_task_id, self.context = setup_task_id, context
        self.ti, self.dag = context["ti"], context["dag"]
        self.operator: Any = context["task"]
        self.log = self.operator.log
        self._dag_run = dag_run = context["dag_run"]
        self.takes_every_step = binding is not None
        binding = binding or getattr(self.dag.task_dict.get(setup_task_id), "binding", None)
        if not isinstance(binding, Binding):
            raise DefinitionError(
                f"setup_task_id={setup_task_id!r} names no AssetSetupOperator in this DAG. Pass "
                "that operator's task_id."
            )
        self.binding = binding
        self.sessions = sessions or TaskSessions(binding.state_conn_id)
        self.attempt_number = 0
        self.is_backfill = dag_run.run_type == "backfill"
        self.run_clears: int = dag_run.clear_number or 0
        conf = dict(dag_run.conf or {})
        params = read_params({**context["params"], **conf}, is_backfill=self.is_backfill)
        self.tags, self.selector, self.dry_run = params.tags, params.selector, params.dry_run
        self.now = (dag_run.data_interval_end or dag_run.run_after).astimezone(UTC)
        self.request = self._for_this_model(params.request)
        around, self.environment = binding.surroundings, None
        asked_for = {**context["params"], **conf}.get("env") if around else None
        self.env_param = str(asked_for or "").strip() if around and around.has_env_param else ""
        model = binding.model
        if around and (name := self.env_param or around.env):
            if self.request.schema_suffix or self.request.table_suffix:
                raise SettingsError(f"The environment {name} does not go with a suffix. Unset one.")
            if not around.env:  # The DAG's own schema suffix is refused too.
                check_apart(read_environment(name), [model])
            find = partial(find_environment, name, around.project, self.sessions.hook)
            self.environment = self.sessions.once("What does the environment build?", find)
            model = self.environment.twin(model)  # Also if it is not built: never production's.
        self.model = with_overrides(model, self.request, self.now)
        # With a data interval, Airflow's own form says which time a run covers.
        by_tick = params.follows_tick and dag_run.data_interval_start == dag_run.data_interval_end
        self.tick = self.now if by_tick else None
        # A backfill that takes over a run keeps its id, but asks for something else.
        asked: list[object] = [conf, self.is_backfill]
        if self.tick and binding.backfill_interval == "starting" and self.model.batching:
            self._ask_for(window_at(self.model, self.tick))
            asked.append(binding.backfill_interval)
        text = json.dumps(asked, sort_keys=True, default=str)
        digest = hashlib.sha256(text.encode()).hexdigest()[:12]
        self.key = f"{dag_run.dag_id}/{dag_run.run_id}/{binding.plan_name}/{digest}"
        self.run_key = f"{dag_run.dag_id}/{dag_run.run_id}/{dag_run.run_after}"

    @property
    def attempt(self) -> Attempt:
        """For all but loading, which also needs the number from `note_try`."""
        ti, around = self.ti, self.binding.surroundings
        names = ("dag_id", "run_id", "task_id", "map_index", "try_number")
        return Attempt(
            origin={name: getattr(ti, name) for name in names} | EVENT_DUE,
            retry_left=ti.try_number <= ti.max_tries,
            peers=[name for name in around.peers if self._is_built(name)] if around else (),
            redoes=mode_of(self.model, self.request).redoes,
            redact=lambda text: str(redact(text)),
        )

    def note_try(self, notes: PlanNotes) -> TaskTry:
        ti = self.ti
        key = f"try of {ti.task_id} {ti.map_index}"
        last = (noted := notes.read(key)) and TaskTry(**noted)
        seen = TaskTry(ti.try_number, ti.max_tries, self.run_clears)
        mends = self.sessions.once("Were only failed tasks cleared?", self._mends)
        if (this := place_try(seen, last, self.operator.retries or 0, mends=mends)) != last:
            notes.write(key, asdict(this))
        self.attempt_number = this.attempt
        return this

    @property
    def runs_query(self) -> bool:
        return work_of(self.model, self.binding.execute).is_query

    @property
    def planning_time(self) -> datetime:
        """A run dated in the future must not load intervals that have not elapsed."""
        return min(self.now, datetime.now(UTC))

    def check_against_dag(self) -> None:
        """Airflow itself accepts any conf key, and any tags."""
        if (around := self.binding.surroundings) is None:
            return  # The DAG is the user's own, and so are its other params.
        check_names(self._dag_run.conf or {}, list(self.dag.params))
        has_suffix = self.request.schema_suffix or self.request.table_suffix
        if not (self.tags or has_suffix):
            return
        try:
            chosen = select(around.models, self.tags)
        except TagExpressionError as error:
            raise TagExpressionError(f"The param tags, in this DAG: {error}") from None
        if has_suffix:
            for model in chosen:
                with_overrides(model, self.request, self.now)

    def why_left_out(self) -> str | None:
        if self.tags and not self.tags.matches(self.model.tags):
            return "the param tags leaves it out"
        if not self._is_built(self.model.name):
            return "it does not differ from production, where its environment reads it"
        around = self.binding.surroundings
        lands_every_run = not self.model.stateful or resets_each_run(self.model)
        if around and (lands_every_run or around.reloads):
            # Otherwise two DAGs that feed each other would start each other for ever.
            events = self._dag_run.consumed_asset_events
            updated = {event.asset.name for event in events}
            if self._dag_run.run_type == "asset_triggered" and updated.isdisjoint(around.fed_by):
                return "it depends on none of the Assets that started this run"
        return None

    def open_session(self) -> AbstractContextManager[Session]:
        return self.sessions.open(self.model)

    def stored_run(self, session: Session, *bounds: int) -> ModelRun | None:
        """The plan that setup stored, or only its intervals from one index up to another."""
        stored = session.ledger.find_plan(self.key, *bounds)
        return as_run(session, self.request, stored.now, stored.id, stored) if stored else None

    def notes(self, session: Session, run: ModelRun) -> PlanNotes:
        return PlanNotes(session.schema, self.model.target.full_name, run.run_id)

    def step_states(self, step: Literal["run", "publish"]) -> TaskStates:
        """Those of this model's tasks whose operator class has that `step`."""
        return self.states(
            [
                each.task_id
                for each in self.dag.tasks
                if getattr(each.operator_class, "step", None) == step
                and getattr(each, "partial_kwargs", vars(each))["setup_task_id"]
                == self.setup_task_id
            ]
        )

    def states(self, task_ids: Collection[str]) -> TaskStates:
        return task_states(self.ti.dag_id, self.ti.run_id, task_ids)

    def _mends(self) -> bool:
        """Clearing only failed tasks asks for what failed, not for all that shares a task with it.

        Any other clear takes the teardown after this task along, which then has not ended.
        """
        if not (self.takes_every_step and self.run_clears):
            return False
        after = self.operator.downstream_list
        states = self.states([t.task_id for t in after if getattr(t, "follows_failure", False)])
        return bool(states) and not unfinished(states)

    def _is_built(self, name: str) -> bool:
        return self.environment is None or name in self.environment.reasons

    def _for_this_model(self, request: Request) -> Request:
        around = self.binding.surroundings
        if around and around.reloads and not request.has_window:
            request = replace(request, reload=True)
        return request_for(self.binding.model, request, self.tags)

    def _ask_for(self, window: TZInterval) -> None:
        """Load that window, as of its end. What cannot be loaded twice is left as it is."""
        mode = self.request.state_mode
        self.now = window.until
        self.request = replace(
            self.request,
            since=window.since,
            until=window.until,
            latest=False,
            window_override=None,
            state_mode=mode if mode or is_repeatable(self.model) else StateMode.DISCOVER,
        )
