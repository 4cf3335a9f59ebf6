"""Run under bollhav, in its own environment. The last thing printed is the seconds taken."""

import json
import os
import sys
import time

import polars as pl
import psycopg
from bollhav.model import execute_lifecycle, load_models, model_lifecycle
from bollhav.postgres import write

path = json.loads(os.environ["MODEL"])["rows"]
rows = pl.read_parquet(path) if path else None


@execute_lifecycle
def run_interval(run, interval, data_conn):
    moved = rows.with_columns(at=pl.lit(interval.since)) if len(rows) < 100 else rows
    write(data_conn, run, iter([moved]), interval.since, interval.until)


@model_lifecycle
def run_model(run, data_conn):
    for interval in run.intervals if path else ():
        run_interval(run, interval, data_conn)


@load_models
def main(runs, debug):
    with psycopg.connect(os.environ["BOLLHAV_DEFAULT"], autocommit=True) as conn:
        run_model(runs[0], conn)


started = time.perf_counter()
try:
    main()
except Exception as error:  # A traceback would show bollhav's source.
    sys.exit(f"{type(error).__name__}: {error}")
print(f"\n{time.perf_counter() - started}")
