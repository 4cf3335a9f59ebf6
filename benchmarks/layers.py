"""The medallion project's Polars jobs: under `bollhav run`, and in a bare script."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from ruamel.yaml import YAML

from airflow_bollhav.sandbox.postgres import Postgres
from tests.layers.flights import copy_medallion, unpack_flights

COPIES = 10
ROUNDS = 3

BARE = """
import polars as pl
from importlib import import_module

def job(module, table, partition_by=None, **inputs):
    result = import_module(module).process_data(None, inputs)
    path = f"bare/{table}" if partition_by else f"bare/{table}/part.parquet"
    result.write_parquet(path, partition_by=partition_by, mkdir=True)

def table(name):
    return pl.read_parquet(f"bare/{name}")

def pipeline():
    job("etl.any.flights", "flights", raw=pl.read_csv("../data/flights.csv", null_values="NA"))
    job("etl.any.airlines", "airlines", raw=pl.read_csv("../data/airlines.csv"))
    job("etl.polars.departures", "departures", flights=table("flights"))
    job("etl.polars.route_days", "days", "year_month", departures=table("departures"))
    job("etl.polars.carrier_months", "months", days=table("days"), airlines=table("airlines"))
"""
OURS = """
from airflow_bollhav.cli.layers import run_layers

def pipeline():
    assert run_layers(None, [], None, None, None, verbose=False) == 0
"""
TIMED = """
import shutil, time

for _ in range(2):  # The first pass pays for the imports.
    for folder in ("bare", "outputs"):
        shutil.rmtree(folder, ignore_errors=True)
    started = time.perf_counter()
    pipeline()
print(time.perf_counter() - started)
"""


def measure() -> list[dict]:
    """Both sides read the CSV, and write and read back every table. Neither runs tests."""
    with tempfile.TemporaryDirectory() as folder, Postgres() as state:
        root = _project(Path(folder))
        env = os.environ | {"BOLLHAV_DEFAULT": state.dsn}
        rounds = [[_seconds(code, root, env) for code in (OURS, BARE)] for _ in range(ROUNDS)]
    ours, bare = map(min, zip(*rounds, strict=True))
    name = f"Polars layers, {COPIES} copies of the flights, against a bare script"
    return [{"name": name, "ours": ours, "reference": bare, "unit": "s", "target": 1.2}]


def _project(folder: Path) -> Path:
    flights = unpack_flights(folder / "data") / "flights.csv"
    header, _, rows = flights.read_bytes().partition(b"\n")
    flights.write_bytes(header + b"\n" + rows * COPIES)
    path = copy_medallion(folder / "project", flights.parent)
    config = YAML().load(path)
    for layer in config["layers"]:
        for job in config[layer]:
            job.pop("tests", None)
    YAML().dump(config, path)
    return folder / "project"


def _seconds(code: str, root: Path, env: dict[str, str]) -> float:
    command = [sys.executable, "-c", code + TIMED]
    return float(subprocess.check_output(command, cwd=root, env=env, text=True).split()[-1])


if __name__ == "__main__":
    print(measure())
