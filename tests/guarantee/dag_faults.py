"""A DAG run in which one task is cut off or killed, at any message that the run sends."""

import threading
from dataclasses import replace
from datetime import timedelta
from functools import partial

from tests.guarantee.dag_runs import DIED, DagRun
from tests.guarantee.trials import PROCESSES, TARGETS
from tests.guarantee.wire import Relay
from tests.support.models import batched, on
from tests.support.running import at
from tests.support.warehouse import Warehouse

FAULTS = ("SIGKILL", "lost answer", "dropped connection")
_COPIED = 'SELECT at, n FROM {{{{ ref("raw.{}") }}}} WHERE {{{{ in_interval("at") }}}}'
# Starting a process polls all others, and of two threads that poll one, only one gets its code.
_POLLING = threading.Lock()


def pair(name):
    """Neither has a time column to replace its rows by, so a second landing would show."""

    def read(interval):
        return [{"at": interval.since + timedelta(minutes=n), "n": n} for n in range(3)]

    copied = {"read": None, "query": _COPIED.format(name), "upstream": on(name)}
    return [
        batched(name, read=read, target=TARGETS["blind"]),
        batched(f"{name}_copied", target=TARGETS["blind"], **copied),
    ]


def in_a_worker(run, instance, started):
    """Play a try in a process, which `started` is given and may kill."""
    ours, theirs = PROCESSES.Pipe(duplex=False)
    with ours:
        with theirs, _POLLING:
            worker = PROCESSES.Process(target=_play, args=[run, instance, theirs])
            worker.start()
        started(worker)
        try:
            ending = ours.recv()
        except EOFError:
            ending = DIED
    with _POLLING:
        worker.join()
    assert worker.exitcode in (0, -9), worker.exitcode
    return ending


def _play(run, instance, answers):
    answers.send(replace(run.play(instance), error=None))


class DagTrials:
    """Each trial is one more DAG run, which has two new days to load."""

    def __init__(self, shape, databases):
        self._shape, self._databases, self._days = shape, databases, 0
        self._models = partial(pair, f"in_{shape}")

    def try_out(self, fault, step, *, retries):
        """With no `retries`, failed tasks are cleared. False if the run ends before `step`."""
        self._days += 2
        now, workers = at("2024-01-01") + timedelta(days=self._days), []
        data, state = self._databases.data, self._databases.state
        strike = (lambda: workers[-1].kill()) if fault == "SIGKILL" else (lambda: None)
        with Relay(data, step, strike, delivered=fault != "dropped connection") as relay:

            def play(run, instance):
                if fault == "SIGKILL" and not relay.fired:
                    return in_a_worker(run, instance, workers.append)
                return run.play(instance)

            relayed = replace(
                self._databases, data=relay.through(data), state=state and relay.through(state)
            )
            run = DagRun(self._models, self._shape, relayed, now, retries=retries)
            what = f"{fault} at message {step} in the shape {self._shape}"
            is_green = run.finish(play)
            assert is_green or not retries, (what, run.errors)
            assert run.clear(only_failed=True).finish(), (what, run.errors)
        for model in self._models():
            rows = Warehouse(data).rows(f"SELECT count(*), count(DISTINCT at) FROM {model.name}")
            assert rows == [(3 * self._days, 3 * self._days)], what
            assert sum(each["rows"] for each in run.events[model.name]) == 6, (what, run.events)
        return relay.fired
