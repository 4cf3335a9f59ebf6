"""A fault at any point of a DAG run, in each shape. The soak tries every message, and this some."""

from functools import partial
from itertools import count

import pytest

from tests.guarantee.dag_faults import FAULTS, DagTrials
from tests.guarantee.dag_runs import SHAPES, DagRun
from tests.guarantee.trials import Databases
from tests.support.models import SourceDown, batched, on
from tests.support.running import at

STRIDE = 17


@pytest.mark.parametrize("shape", SHAPES)
def test_a_task_that_is_cut_off_or_killed_lands_and_announces_each_row_once(warehouse, shape):
    trials = DagTrials(shape, Databases(warehouse.dsn, None))
    for number in count():
        if not trials.try_out(FAULTS[number % 3], number * STRIDE, retries=number % 2):
            break
    assert number >= 5


@pytest.mark.parametrize("shape", SHAPES)
def test_clearing_only_failed_tasks_loads_only_what_failed(warehouse, shape):
    reads, broken = [], {"a 2"}

    def read(name, interval):
        reads.append(f"{name} {interval.since.day}")
        if reads[-1] in broken:
            raise SourceDown
        return [{"at": interval.since, "n": 1}]

    def models():
        kinds = {"a": {}, "b": {"upstream": on("a")}, "c": {"state": None}}
        return [batched(name, read=partial(read, name), **kind) for name, kind in kinds.items()]

    def take_reads():
        taken, reads[:] = sorted(reads), []
        return taken

    databases, window = Databases(warehouse.dsn, None), {"since": "2024-01-01"}
    run = DagRun(models, shape, databases, at("2024-01-03"), window, retries=0)
    for _ in range(2):
        broken.add("a 2")
        assert not run.finish()
        assert take_reads() == ["a 1", "a 2", "b 1", "c 1", "c 2"]
        broken.clear()
        assert run.clear(only_failed=True).finish()
        assert take_reads() == ["a 2", "b 2"]
        run.clear()
    counted = {name: [each["intervals"] for each in sent] for name, sent in run.events.items()}
    assert counted == {"raw.a": [1, 1, 1, 1], "raw.b": [1, 1, 1, 1], "raw.c": [2, 2]}
