"""A bollhav project that both products run as it is: `main.py STEPS.json RESULTS.json`.

It keeps only the type and message of an error, since a traceback would show bollhav's source.
"""

import json
import os
import sys
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from unittest.mock import patch

import polars as pl
import psycopg
import time_machine
from bollhav.model import execute_lifecycle, load_models, model_lifecycle
from bollhav.postgres import write
from looking import empty, snapshot


def read(interval, step):
    start = interval.since.astimezone(UTC) if interval else datetime(2000, 1, 1, tzinfo=UTC)
    if start.isoformat()[:16] in step.get("broken", ()):
        raise RuntimeError("the source is down")
    start += timedelta(days=step.get("days_off", 0))
    row = {"at": [start], "n": [1], "Note": ["it's å"], "_price": [Decimal("1.50")], "spare": [0]}
    for number in range(1, step.get("frames", 1) + 1):
        yield pl.DataFrame(row | {"n": [number]})


@execute_lifecycle
def run_interval(run, interval, data_conn, state_conn, step, seen):
    since, until = (interval.since, interval.until) if interval else (None, None)
    seen["executed"].append(interval and [since.isoformat(), until.isoformat()])
    if "before_unit" in step:
        state_conn.execute(step["before_unit"])
    if run.model.is_table:
        write(data_conn, run, read(interval, step), since, until)
    if "after_write" in step:
        seen["after_write"] = state_conn.execute(step["after_write"]).fetchall()


@model_lifecycle
def run_model(run, data_conn, state_conn, step, seen):
    for interval in run.intervals:
        run_interval(run, interval, data_conn, state_conn, step, seen)


def take(step):
    result = {"models": {}, "error": None}
    options = {"autocommit": True, "options": "-c TimeZone=UTC"}

    @load_models
    def main(runs, debug):
        for run in runs:
            seen = result["models"][run.model.target.full_name] = {
                "tags": sorted(run.model.tags),
                "mode": [run.is_backfill, run.is_latest, run.is_reload],
                "lineage": run.model.lineage(),
                "executed": [],
            }
            run_model(run, data_conn, state_conn, step, seen)

    with (
        psycopg.connect(os.environ["WAREHOUSE"], **options) as data_conn,
        psycopg.connect(os.environ["WAREHOUSE"], **options) as state_conn,
        patch.dict(os.environ, step["variables"], MODELS=json.dumps(step["models"])),
        time_machine.travel(datetime.fromisoformat(step["now"]), tick=False),
    ):
        if step.get("afresh"):
            empty(data_conn)
        try:
            with data_conn.transaction() if step.get("in_transaction") else nullcontext():
                main()
        except Exception as error:
            result["error"] = [type(error).__name__, str(error)]
        return result | snapshot(data_conn, step.get("old_reasons", False))


if __name__ == "__main__":
    steps, results = map(Path, sys.argv[1:])
    results.write_text(json.dumps([*map(take, json.loads(steps.read_text()))], default=str))
