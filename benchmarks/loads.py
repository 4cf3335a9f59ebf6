"""A million rows of ten mixed columns: the whole engine, raw psycopg, and bollhav."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import (
    TYPES,
    bollhav_seconds,
    columns,
    copy,
    encoded,
    frame,
    seconds,
    warehouse,
)
from tests.support.models import batched
from tests.support.running import run

ROWS = 1_000_000
ROUNDS = 5
MODES = {"Append": "APPEND", "Replace": "RECREATE_PARTITION", "Upsert": "UPSERT_NO_DELETE"}


def measure() -> Iterator[dict]:
    """A replace or an upsert finds the same million rows there already."""
    rows = frame(ROWS)
    data = encoded(rows)
    with warehouse() as conn, tempfile.TemporaryDirectory() as folder:
        rows.write_parquet(file := Path(folder, "rows.parquet"))
        for verb, mode in MODES.items():
            yield {"name": f"{verb} 1M rows, against the floor", "unit": "s", "target": 1.25} | (
                _compare(conn, verb.lower(), mode, rows, data, file)
            )


def _compare(conn, name, mode, rows, data, file) -> dict:
    target = {"write_mode": mode, "columns": columns(keyed=name == "upsert")}
    model = batched(name, end="2024-01-02", read=lambda: rows, target=target)
    table = f"raw.{name}"
    run(model, now="2024-01-01")
    bollhav_seconds(model, None)

    def afresh(table: str) -> None:
        conn.execute(f"TRUNCATE {table}, z_bollhav.ledger")
        if name != "append":
            copy(conn, table, data)
        conn.execute("CHECKPOINT")

    def floor() -> None:
        with conn.transaction():
            if name == "replace":
                conn.execute(
                    f"DELETE FROM {table} WHERE at >= '2024-01-01Z' AND at < '2024-01-02Z'"
                )
            if name != "upsert":
                return copy(conn, table, data)
            conn.execute(f"CREATE TEMP TABLE new (LIKE {table}) ON COMMIT DROP")
            copy(conn, "new", data)
            changes = ", ".join(f"{each} = excluded.{each}" for each in TYPES if each != "id")
            conn.execute(f"INSERT INTO {table} TABLE new ON CONFLICT (id) DO UPDATE SET {changes}")
            return None

    def timed(table: str, work) -> float:
        afresh(table)
        taken = work()
        assert conn.execute(f"SELECT count(*) FROM {table}").fetchone() == (ROWS,)
        return taken

    sides = floor, lambda: run(model, since="2024-01-01")
    rounds = [[timed(table, lambda s=side: seconds(s)) for side in sides] for _ in range(ROUNDS)]
    reference, ours = map(min, zip(*rounds, strict=True))
    rival = timed(f"rival.{name}", lambda: bollhav_seconds(model, file))
    return {"ours": ours, "reference": reference, "bollhav": rival}
