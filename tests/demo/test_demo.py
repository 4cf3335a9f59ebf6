"""The demo's models on the real data, through `bollhav run`."""

import os
import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.warehouse import new_database

MODELS = Path(__file__).parents[2] / "dags" / "models"


def run_demo(database):
    done = subprocess.run(
        [sys.executable, "-m", "airflow_bollhav.cli", "run", "--models", MODELS],
        env=os.environ | {"BOLLHAV_DEFAULT": database.dsn},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def state_of(database, model):
    table = database.value(
        "SELECT format('%%I.%%I', state_schema, state_table) FROM z_bollhav.library "
        "WHERE full_name = %s",
        [model],
    )
    return database.rows(f"SELECT status, applied_at FROM {table} ORDER BY since")


@pytest.fixture(scope="module")
def loaded(server_dsn):
    with new_database(server_dsn) as database:
        run_demo(database)
        yield database


def test_the_whole_year_lands(loaded):
    assert loaded.count("raw.flights") == 336_776
    assert loaded.count("raw.weather") == 26_115
    assert [status for status, _ in state_of(loaded, "raw.flights")] == ["applied"] * 365


def test_days_are_new_york_days(loaded):
    day = "SELECT {} FROM marts.daily_delays WHERE day = %s"
    assert loaded.rows(day.format("flights, cancelled"), [date(2013, 2, 8)]) == [(930, 472)]
    assert loaded.value(day.format("mean_delay"), [date(2013, 3, 8)]) == Decimal("83.54")


@pytest.mark.parametrize(
    ("mart", "rows"), [("daily_delays", 365), ("monthly_delays", 12), ("airline_ranking", 16)]
)
def test_each_mart_counts_every_flight_once(loaded, mart, rows):
    assert loaded.rows(f"SELECT count(*), sum(flights) FROM marts.{mart}") == [(rows, 336_776)]


def test_one_impossible_wind_is_flagged_and_still_loaded(loaded):
    flagged = loaded.rows(
        "SELECT full_name, (lower(span) AT TIME ZONE 'America/New_York')::date "
        "FROM z_bollhav.ledger, jsonb_array_elements(checks) result "
        "WHERE NOT (result->'passed')::boolean"
    )
    assert flagged == [("raw.weather", date(2013, 2, 12))]
    assert loaded.value("SELECT max(wind_speed) FROM raw.weather") == 1048.36058


def test_a_second_run_changes_nothing(loaded):
    def snapshot():
        models = loaded.column("SELECT full_name FROM z_bollhav.library ORDER BY 1")
        tables = ("raw.flights", "raw.weather", "raw.airlines", "marts.daily_delays")
        writers = [loaded.column(f"SELECT DISTINCT xmin::text FROM {t} ORDER BY 1") for t in tables]
        return writers, [state_of(loaded, model) for model in models]

    before = snapshot()
    run_demo(loaded)
    assert snapshot() == before
