"""What an interval costs by itself, and what a long contract costs to plan."""

import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import product
from pathlib import Path

import polars as pl

from airflow_bollhav.core.connections import EnvironmentConnections
from airflow_bollhav.core.references import quoted
from airflow_bollhav.core.request import Request
from airflow_bollhav.engine.runner import run_models
from airflow_bollhav.engine.session import Session
from airflow_bollhav.engine.setup import set_up
from airflow_bollhav.model import Staging, Target
from airflow_bollhav.state.naming import state_table
from benchmarks.bench import (
    DAY,
    columns,
    copy,
    encoded,
    frame,
    seconds,
    warehouse,
)
from benchmarks.doors import Door
from tests.support.models import batched, on
from tests.support.running import state_table_of

TINY = 2000
LONG = 175_000
ROUNDS = 3
HOUR = timedelta(hours=1)


def measure() -> Iterator[dict]:
    with warehouse() as conn, tempfile.TemporaryDirectory() as folder:
        rows = frame(3)
        rows.write_parquet(file := Path(folder, "rows.parquet"))
        hours = [DAY + n * HOUR for n in range(TINY)]
        frames = {hour: rows.with_columns(at=pl.lit(hour)) for hour in hours}
        yield from _tiny(conn, frames, file)
        yield from _long(conn, frames)
        yield from _gated(conn, frames)


def _hourly(name: str, frames: dict, hours: int = TINY, staged: bool = False, **model):
    return batched(
        name,
        begin=(DAY + (TINY - hours) * HOUR).isoformat(),
        end=(DAY + TINY * HOUR).isoformat(),
        chunk="@hourly",
        read=lambda interval: frames[interval.since],
        target={"columns": columns(), "staging": Staging() if staged else None},
        **model,
    )


def _tiny(conn, frames: dict, file: Path) -> Iterator[dict]:
    data = {hour: encoded(rows) for hour, rows in frames.items()}

    def floor(name: str) -> float:
        """Three round trips: clear, COPY, and record with the commit."""
        model = _hourly(name, frames)
        _plan(model)

        def load() -> None:
            for since, rows in data.items():
                until = since + HOUR
                conn.execute(
                    f"BEGIN; DELETE FROM raw.{name} WHERE at >= '{since}' AND at < '{until}'"
                )
                copy(conn, f"raw.{name}", rows)
                conn.execute(
                    f"UPDATE {state_table_of(model)} SET status = 'applied', applied_at = now() "
                    f"WHERE since = '{since}' AND until = '{until}'; COMMIT"
                )

        return seconds(load)

    def through(door: Door, staged: bool, name: str) -> float:
        taken = door.seconds(_hourly(name, frames, staged=staged), file)
        assert conn.execute(f"SELECT count(*) FROM {door}.{name}").fetchone() == (3 * TINY,)
        return taken

    ways = list(product(Door, (False, True)))
    rounds = [
        [floor(f"floor{n}"), *(through(*way, f"tiny{n}_{way[1]:d}") for way in ways)]
        for n in range(ROUNDS)
    ]
    reference, *best = (1000 * min(times) / TINY for times in zip(*rounds, strict=True))
    times = dict(zip(ways, best, strict=True))
    for door, staged in product((Door.COMMAND, Door.DECORATORS), (False, True)):
        taken = times[door, staged]
        name = f"One of 2,000 tiny intervals{', staged,' * staged} through the {door}"
        result = {"name": f"{name}, against the floor", "ours": taken, "reference": reference}
        if door is Door.DECORATORS:
            result["bollhav"] = times[Door.BOLLHAV, staged]
        yield result | {"unit": "ms", "target": 1.5 if door is Door.COMMAND else 3}


def _long(conn, frames: dict) -> Iterator[dict]:
    models = [_hourly(f"long{n}", frames, LONG) for n in range(ROUNDS)]
    model = models[0]
    first = min(Door.DECORATORS.seconds(each, None, "discover") for each in models)
    first_rival = Door.BOLLHAV.seconds(model, None, "discover")
    name = "First plan of 175,000 intervals through the decorators, against bollhav"
    yield {"name": name, "ours": first, "reference": first_rival, "unit": "s", "target": 1 / 6}

    rivals_state = quoted("z_bollhav", state_table(Target(model.target.name, "rival", "bench")))
    _apply_all(conn, rivals_state)
    idle_rival = Door.BOLLHAV.seconds(model, None, "discover")
    idle = min(Door.DECORATORS.seconds(model, None, "discover", "rival") for _ in range(ROUNDS))
    name = "A run with nothing to do on bollhav's 175,000, through the decorators, against bollhav"
    yield {"name": name, "ours": idle, "reference": idle_rival, "unit": "s", "target": 1 / 50}


def _gated(conn, frames: dict) -> Iterator[dict]:
    def units(name: str, hours: int) -> float:
        upstream = _hourly(f"{name}_upstream", frames, hours)
        _plan(upstream)
        _apply_all(conn, state_table_of(upstream))
        gated, times = _hourly(name, frames, hours, upstream=on(upstream.target.name)), []
        [result] = run_models(
            [gated], Request(since=DAY), on_event=lambda _: times.append(time.perf_counter())
        )
        assert result.ok and len(result.outcomes) == TINY
        # Only the units' own time: the plan before them does grow with the table.
        return 1000 * (times[-1] - times[0]) / TINY

    yield {
        "name": "A gated interval among 175,000, against one among 2,000",
        "ours": units("among_many", LONG),
        "reference": units("among_few", TINY),
        "unit": "ms",
        "target": 1.25,
    }


def _plan(model) -> None:
    with Session(model, EnvironmentConnections()) as session:
        set_up(session, Request(), model.contract.end)


def _apply_all(conn, state: str) -> None:
    conn.execute(f"UPDATE {state} SET status = 'applied', applied_at = now()")
    conn.execute(f"VACUUM ANALYZE {state}")
