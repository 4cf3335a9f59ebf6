"""bollhav 3.2.1 and this package on one database. Every model appends, so a repeat would show."""

from zoneinfo import ZoneInfo

import pytest

from airflow_bollhav.core.intervals import Coverage, TZInterval
from airflow_bollhav.sandbox.client import wait_for
from tests.interop.products import days, run_steps, started, starts, step
from tests.support.running import at

EITHER_ORDER = pytest.mark.parametrize(
    ("first", "second"), [("bollhav", "ours"), ("ours", "bollhav")]
)
DISCOVER = {"STATE_MODE": "discover"}
HALF = {"RUN_UNTIL": "2024-01-04T00:00Z"}
FIRST_HALF, SECOND_HALF = ["01-01", "01-02", "01-03"], ["01-04", "01-05", "01-06"]


@EITHER_ORDER
def test_one_finishes_what_the_other_began(warehouse, first, second):
    models = days(), days("flexible", flexible=True, staged=True), {"name": "dim"}
    dev = {"USE_SCHEMA_SUFFIX": "true", "SCHEMA_SUFFIX": "dev"}
    failing = step(days(), broken=["2024-01-04T00:00"], **DISCOVER)
    began, broke, _ = run_steps(
        first, warehouse, step(*models, **HALF), failing, step(days(), **HALF, **dev)
    )
    ended, _ = run_steps(
        second, warehouse, step(*models, **DISCOVER), step(days(), **DISCOVER, **dev)
    )

    assert (began["error"], broke["error"][0], ended["error"]) == (None, "RuntimeError", None)
    for name in ("a", "flexible"):
        assert (starts(began, name), starts(ended, name)) == (FIRST_HALF, SECOND_HALF)
    for table in ("lake.a", "lake.flexible", "lake_dev_2424_.a"):
        assert warehouse.rows(f"SELECT count(*), count(DISTINCT at) FROM {table}") == [(6, 6)]
    assert warehouse.count("lake.dim") == 1


@EITHER_ORDER
def test_each_gates_on_the_others_models(warehouse, first, second):
    levels = ("EXISTS", "EXACT", "ENCAPSULATE", "THROUGH", "WHOLE")
    readers = [days(level.lower(), on={"demo.lake.a": level}) for level in levels]
    readers.append(days("fresh", on={"demo.lake.dim": "WHOLE"}, fresh=True))
    last_day = {"RUN_SINCE": "2024-01-06T00:00Z"}
    run_steps(first, warehouse, step(days(), {"name": "dim"}, **HALF), step(days(), **last_day))
    [early] = run_steps(second, warehouse, step(*readers))
    run_steps(first, warehouse, step(days(), **DISCOVER))
    [late] = run_steps(second, warehouse, step(*readers, **DISCOVER))

    assert {model["name"]: starts(early, model["name"]) for model in readers} == {
        "exists": FIRST_HALF + SECOND_HALF,
        "exact": [*FIRST_HALF, "01-06"],
        "encapsulate": [*FIRST_HALF, "01-06"],
        "through": FIRST_HALF,
        "whole": [],
        "fresh": FIRST_HALF + SECOND_HALF,
    }
    assert [len(late["rows"][f"lake.{model['name']}"]) for model in readers] == [6] * 6


def run_meanwhile(warehouse, held, free, model):
    """Hold one product inside its first unit while the other makes a whole run."""
    waiting = "SELECT FROM pg_locks WHERE NOT granted AND objid = 42 AND database = %s"
    database = warehouse.value("SELECT oid FROM pg_database WHERE datname = current_database()")
    holding = step(model, before_unit="SELECT pg_advisory_xact_lock(42)", **DISCOVER)
    with warehouse.connect() as gate:
        gate.execute("SELECT pg_advisory_lock(42)")
        with started(held, warehouse, [holding]) as finish:
            wait_for(lambda: warehouse.rows(waiting, [database]), f"{held} to start a unit")
            [meanwhile] = run_steps(free, warehouse, step(model, **DISCOVER))
            gate.close()
            return finish()[0], meanwhile


@EITHER_ORDER
def test_both_may_run_one_model_at_once(warehouse, first, second):
    held, meanwhile = run_meanwhile(warehouse, first, second, days())
    assert (starts(held), starts(meanwhile)) == (["01-01"], FIRST_HALF[1:] + SECOND_HALF)
    assert warehouse.rows("SELECT count(*), count(DISTINCT at) FROM lake.a") == [(6, 6)]


@EITHER_ORDER
def test_each_respects_the_others_model_lock(warehouse, first, second):
    model = days(state={"allow_concurrent_runs": False})
    held, meanwhile = run_meanwhile(warehouse, first, second, model)
    assert (meanwhile["error"][0], starts(held)) == ("ModelLockedError", FIRST_HALF + SECOND_HALF)


def test_state_off_the_grid_is_read_by_what_it_covers(warehouse):
    zone = "Europe/Stockholm"
    spring = days("spring", zone=zone, begin="2024-03-30", end="2024-04-03")
    autumn = days("autumn", zone=zone, begin="2024-10-26", end="2024-10-30")
    now = "2024-12-01T00:00Z"
    began = run_steps(
        "bollhav",
        warehouse,
        step(spring, now=now, RUN_UNTIL="2024-03-31T23:00+02:00"),
        step(autumn, now=now, RUN_UNTIL="2024-10-28T01:00+01:00"),
    )
    [ended] = run_steps("ours", warehouse, step(spring, autumn, now=now, **DISCOVER))

    for model, result in zip((spring, autumn), began, strict=True):
        name = f"demo.lake.{model['name']}"
        theirs, ours = (
            [TZInterval(at(since), at(until)) for since, until in each["models"][name]["executed"]]
            for each in (result, ended)
        )
        assert theirs[-1].until.astimezone(ZoneInfo(zone)).hour in (23, 1), "bollhav left the grid"
        loaded = theirs + ours
        assert [each.until for each in loaded[:-1]] == [each.since for each in loaded[1:]]
        begin, end = (at(model[bound]).replace(tzinfo=ZoneInfo(zone)) for bound in ("begin", "end"))
        assert list(Coverage(loaded)) == [TZInterval(begin, end)]
    statuses = {row.get("status") for rows in ended["rows"].values() for row in rows}
    assert statuses == {"applied", None}
