"""An hourly year through Airflow's scheduler: packed, and with one task for each interval."""

import tempfile
from datetime import datetime
from pathlib import Path

from tests.support.airflow import start_airflow

HOURS = 8760
SAMPLE = 48

MODELS = """
from datetime import UTC, datetime
from airflow_bollhav.model import Batch, Contract, Model, State, Target, TimeChunking
from airflow_bollhav.postgres import PostgresColumn

columns = [PostgresColumn("at", data_type="timestamptz", partition_on=True)]
models = [
    Model(
        Target(name, "bench", columns=columns, write_mode="RECREATE_PARTITION"),
        Contract(datetime(2023, 1, 1, tzinfo=UTC), datetime(2024, 1, 1, tzinfo=UTC)),
        Batch(TimeChunking("@hourly")),
        state=State(),
        read=lambda interval: [{"at": interval.since}] * 10,
    )
    for name in ("packed", "single")
]
"""
DAG_FILE = """
from airflow_bollhav import TagGroup, build_dags

groups = ["[packed]", TagGroup("[single]", max_tasks=1024)]
globals().update(build_dags("models", groups, schedule=None))
"""


def measure() -> list[dict]:
    """The year's whole DAG run, against a sample's `run` instances alone, scaled up to a year."""
    with (
        tempfile.TemporaryDirectory() as folder,
        start_airflow(Path(folder)) as airflow,
        airflow.deploy(DAG_FILE, {"models/hours.py": MODELS}),
    ):
        sample = _run(airflow, "single", {"until": f"2023-01-{1 + SAMPLE // 24:02}"}, SAMPLE)
        each = _seconds(airflow.api.task_instances(sample, "bench__single.run")) / SAMPLE
        year = _seconds([_run(airflow, "packed", {"since": "2023-01-01"}, HOURS)])
    return [
        {
            "name": "Backfill 8,760 hours in Airflow, against a task for each",
            "ours": year,
            "reference": each * HOURS,
            "unit": "s",
            "target": 1 / 50,
        }
    ]


def _run(airflow, name: str, conf: dict, hours: int) -> dict:
    airflow.api.unpause(f"bollhav_{name}")
    run = airflow.api.wait(airflow.api.trigger(f"bollhav_{name}", conf), timeout=1800)
    assert run["state"] == "success", airflow.explain(run)
    assert airflow.warehouse.count(f"bench.{name}") == 10 * hours
    return run


def _seconds(timed: list[dict]) -> float:
    started = min(datetime.fromisoformat(each["start_date"]) for each in timed)
    return (
        max(datetime.fromisoformat(each["end_date"]) for each in timed) - started
    ).total_seconds()
