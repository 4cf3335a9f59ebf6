"""When a deferred task is woken."""

import asyncio

from airflow_bollhav.triggers import ContractTrigger


def test_a_task_is_not_resumed_before_its_worker_can_have_reported(monkeypatch):
    slept = []

    async def sleep(seconds):
        slept.append(seconds)

    async def first_event(trigger):
        return await anext(trigger.run())

    monkeypatch.setenv("AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL", "30")
    monkeypatch.setattr(asyncio, "sleep", sleep)
    monkeypatch.setattr(ContractTrigger, "_look", lambda self: {"wake": "changed"})
    names = dict.fromkeys(("run_key", "dag_id", "run_id", "task_id"), "any")
    watch = {"model": {}, "peers": [], "indexes": None, "slots": None, "tasks": 0, **names}
    trigger = ContractTrigger({**watch, "deadline": 0, "poll_seconds": 1})
    assert asyncio.run(first_event(trigger)).payload == {"wake": "changed"}
    assert sum(slept) > 30
