"""Stop a unit at each message that it sends, in each way. Then every row is there once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

import pytest

from tests.guarantee.sharing import commit_sizes, sharing_commits
from tests.guarantee.trials import CASES, PROCESSES, Trial, hang_up
from tests.guarantee.wire import Relay
from tests.support.postgres import start_postgres

FEWEST_STEPS = 5


@pytest.fixture(autouse=True)
def _share_and_hang_up_afterwards():
    with sharing_commits():
        yield
    hang_up()


def lose_connection(trial, step, delivered):
    with Relay(trial.databases.data, step, lambda: None, delivered) as relay:
        trial.work_through(trial.relayed(relay))
    return relay.fired


def kill(trial, step):
    # Killing it just before a message is the same as just after the one before.
    with Relay(trial.databases.data, step, lambda: worker.kill(), delivered=True) as relay:
        worker = PROCESSES.Process(target=trial.work_in_process, args=[trial.relayed(relay)])
        worker.start()
        worker.join()
    assert worker.exitcode == (-9 if relay.fired else 0)
    return relay.fired


FAULTS = {
    "dropped connection": lambda trial, step: lose_connection(trial, step, delivered=False),
    "lost answer": lambda trial, step: lose_connection(trial, step, delivered=True),
    "SIGKILL": kill,
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.model(0)[0].target.name)
def test_a_worker_that_is_cut_off_or_killed_at_any_step(warehouse, state_database, case):
    days = count()
    for fault in FAULTS.values():
        for step in count():
            trial = Trial(case, next(days), warehouse.dsn, state_database.dsn)
            fired = fault(trial, step)
            trial.mend_and_check()
            if not fired:
                break
        assert step >= FEWEST_STEPS
    assert max(commit_sizes(warehouse, case.model(0)[0])) == (3 if case.shared else 1)
    leftovers = (
        "SELECT count(*) FROM pg_tables WHERE schemaname = 'z_bollhav' AND tablename ~ 'stag'"
    )
    assert warehouse.value(leftovers) == 0


@pytest.mark.database
def test_a_server_that_crashes_at_any_step():
    """All cases are held at their step together, so that one crash serves them all."""
    with start_postgres() as server:
        data, state, cases = server.database("data"), server.database("state"), CASES
        for step in count():
            trials = [Trial(case, step, data, state) for case in cases]
            held, crashed = threading.Semaphore(0), threading.Event()

            def hold(held=held, crashed=crashed):
                held.release()
                crashed.wait()

            def work(trial, relay, held=held):
                try:
                    trial.work_through(trial.relayed(relay))
                finally:
                    if not relay.fired:
                        held.release()

            with ExitStack() as stack, ThreadPoolExecutor(len(trials)) as pool:
                relays = [stack.enter_context(Relay(data, step, hold, True)) for _ in trials]
                working = pool.map(work, trials, relays)
                for _ in trials:
                    held.acquire()
                server.crash()
                crashed.set()
                list(working)
            server.start()
            hang_up()
            for trial in trials:
                trial.mend_and_check()
            cases = [trial.case for trial, relay in zip(trials, relays, strict=True) if relay.fired]
            if not cases:
                break
        assert step >= FEWEST_STEPS
