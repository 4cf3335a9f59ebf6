"""Plan, wait for, load and announce whole models in one task, each after its upstreams."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from textwrap import shorten
from typing import Any

from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException
from airflow.sdk.log import redact  # type: ignore[attr-defined]

from airflow_bollhav.engine.jobs import run_in_order
from airflow_bollhav.errors import BollhavError
from airflow_bollhav.hooks.assets import starts_by_assets
from airflow_bollhav.hooks.binding import Binding
from airflow_bollhav.hooks.task_run import REFUSALS, TaskRun, masked_traceback
from airflow_bollhav.project.ordering import with_upstreams
from airflow_bollhav.steps.announcing import announce
from airflow_bollhav.steps.loading import load_intervals
from airflow_bollhav.steps.planning import plan_model, whole_plan
from airflow_bollhav.steps.selecting import is_selected
from airflow_bollhav.steps.waiting import Deferral
from airflow_bollhav.triggers.first_of import FirstContractTrigger

_MODELS_NAMED = 10
_LONGEST_FAILURE = 2000


@dataclass
class TurnProgress:
    """By model. Airflow stores these fields by name, so a new one needs a default."""

    ended: list[str] = field(default_factory=list)
    waiting: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Its `part`, and what its step has `kept`."""
    failures: dict[str, str] = field(default_factory=dict)
    retryable: bool = False
    skipped: str | None = None


class Turns:
    """One go of a task at its models, from its start or a deferral to its end or the next one."""

    def __init__(
        self,
        bindings: Mapping[str, Binding],
        task_of: Callable[[str], TaskRun],
        kept: dict[str, Any],
        *,
        retry_left: bool,
        log: Any,
    ) -> None:
        self._bindings, self._task_of = bindings, task_of
        self._retry_left, self._log = retry_left, log
        self._progress = TurnProgress(**kept)
        self._triggers: dict[str, dict[str, Any]] = {}
        self._errors: list[Exception] = []

    def take(self, events: Mapping[str, Any], jobs: int) -> Deferral | None:
        """Raises if the task should fail or be skipped. `events` are the last deferral's."""
        progress, names = self._progress, list(self._bindings)
        places = {name: number for number, name in enumerate(names)}
        waits = {
            places[name]: [places[peer] for peer in binding.peers if peer in places]
            for name, binding in self._bindings.items()
        }
        ended = {places[name] for name in progress.ended if name in places}

        def take_turn(number: int) -> None:
            name = names[number]
            is_due = number not in ended and ended.issuperset(waits[number])
            if is_due and self._run(name, events.get(name, {})):
                ended.add(number)

        run_in_order(waits, take_turn, min(jobs, len(names)))
        progress.ended = [names[number] for number in sorted(ended)]
        if self._triggers and not ((progress.retryable and self._retry_left) or self._gives_way()):
            return Deferral(FirstContractTrigger(self._triggers), asdict(progress))
        if progress.failures:
            raise self._failure()
        chosen = filter(is_selected, map(self._task_of, names))
        # Should this raise, a retry sends the events, or else the task that follows a failure.
        events_sent = [announce(task) is None for task in chosen]
        if not any(events_sent) and progress.skipped:  # A task that is skipped sends no event.
            raise AirflowSkipException(progress.skipped)
        return None

    def _run(self, name: str, event: dict[str, Any]) -> bool:
        """True if its readers may start. As with tasks, they wait out its retries."""
        progress = self._progress
        try:
            task = self._task_of(name)
            if len(self._bindings) > 1 and (
                unused := task.model.operator_args.keys() - {"retries"}
            ):
                task.log.warning(
                    "A group shares one task, so it ignores %s.", ", ".join(sorted(unused))
                )
            wait = progress.waiting.pop(name, None)
            with task.open_session():
                part = wait["part"] if wait else whole_plan(plan_model(task))
                kept = wait["kept"] if wait else {}
                deferral = load_intervals(task, part, event, kept) if part else None
            if deferral:
                progress.waiting[name] = {"part": part, "kept": deferral.kept}
                self._triggers[name] = deferral.trigger.serialize()[1]
                return False
        except AirflowSkipException as skip:
            progress.skipped = str(skip) or f"{name} was skipped."
        except Exception as error:
            is_ours = isinstance(error, BollhavError | AirflowFailException)
            text = str(redact(str(error) if is_ours else f"{type(error).__name__}: {error}"))
            if len(self._bindings) > 1:
                details = "" if is_ours else f"\n{masked_traceback(error)}"
                self._log.error("%s failed: %s%s", name, text, details)
            self._errors.append(error)
            progress.failures[name] = shorten(text, _LONGEST_FAILURE)
            if not isinstance(error, (AirflowFailException, *REFUSALS)):
                progress.retryable = True
                return not self._retry_left
        return True

    def _gives_way(self) -> bool:
        """Events are sent when the task ends, so it must not wait for a DAG that waits for them."""
        task = self._task_of(next(iter(self._triggers)))
        around = task.binding.surroundings
        if len(self._bindings) == 1 or not (around and starts_by_assets(task.dag)):
            return False  # Nothing would start this DAG again once the other has loaded.
        awaited = {
            source.name for name in self._triggers for source in self._bindings[name].model.upstream
        }
        behind = with_upstreams(awaited - self._bindings.keys(), around.project)
        feeders = [name for name in self._progress.ended if name in behind]
        if not announce_each(feeders, self._task_of, self._log):
            return False
        self._log.warning(
            "Giving way: %s must wait for another DAG, which waits for the Asset event of %s. "
            "That DAG's own event starts the run that loads the rest.",
            _listed(list(self._triggers)),
            _listed(feeders),
        )
        return True

    def _failure(self) -> Exception:
        if len(self._bindings) == 1 and self._errors:
            return self._errors[0]
        by_cause = defaultdict(list)  # A bad param fails every model alike.
        for name in self._bindings:
            if name in self._progress.failures:
                by_cause[self._progress.failures[name]].append(name)
        lines = [f"{_listed(names)} failed: {cause}" for cause, names in by_cause.items()]
        kind = BollhavError if self._progress.retryable else AirflowFailException
        return kind("\n".join(lines))


def announce_each(names: Iterable[str], task_of: Callable[[str], TaskRun], log: Any) -> bool:
    """True if any model has an event. One whose state cannot be read holds back no other's."""
    any_event = False
    for name in names:
        try:
            with suppress(*REFUSALS):  # It never ran, and its task has said why.
                any_event |= announce(task_of(name)) is None
        except Exception as error:
            log.warning("What %s has landed is left to its next event: %s", name, error)
    return any_event


def _listed(names: list[str]) -> str:
    more = len(names) - _MODELS_NAMED
    return ", ".join(names[:_MODELS_NAMED]) + f" and {more:,} more" * (more > 0)
