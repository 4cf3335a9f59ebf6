"""Rows of ten mixed columns into a DuckDB file: the whole engine, and a bare insert from Arrow."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import duckdb

from benchmarks.bench import columns, frame, seconds, warehouse
from tests.support.models import batched
from tests.support.running import run

ROWS = 5_000_000
ROUNDS = 12
MODES = {"Append": "APPEND", "Replace": "RECREATE_PARTITION"}


def measure(rows: int = ROWS, rounds: int = ROUNDS) -> Iterator[dict]:
    """Both sides open the file, commit and close it. A replace finds as many rows there."""
    given = frame(rows).to_arrow()
    with warehouse():
        for verb, mode in MODES.items():
            pairs = [_pair(f"{verb.lower()}_{n}", mode, given, n % 2) for n in range(rounds)]
            ours, reference = map(median, zip(*pairs, strict=True))
            yield {
                "name": f"{verb} {rows:,} rows in DuckDB, against a bare insert from Arrow",
                "ours": ours,
                "reference": reference,
                "unit": "s",
                "target": 1.25,
            }


def _pair(name: str, mode: str, given, bare_first: int) -> tuple[float, float]:
    """The sides take turns to go first, since the second finds its memory already mapped."""
    with tempfile.TemporaryDirectory() as folder:
        ours, bare = Path(folder, "ours.duckdb"), Path(folder, "bare.duckdb")
        target = {"database": "DUCKDB", "location": str(ours), "write_mode": mode}
        model = batched(name, read=lambda: given, target=target | {"columns": columns()})
        run(model, now="2024-01-01" if mode == "APPEND" else "2024-01-02")
        bare.write_bytes(ours.read_bytes())

        def insert() -> None:
            with duckdb.connect(bare) as conn:
                conn.register("given", given).begin()
                if mode != "APPEND":
                    conn.execute(f"""DELETE FROM raw.{name} WHERE "at" < '2024-01-02 00:00:00Z'""")
                conn.execute(f"INSERT INTO raw.{name} BY NAME FROM given").commit()

        window = {} if mode == "APPEND" else {"since": "2024-01-01"}
        reference = bare_first and seconds(insert)
        return seconds(lambda: run(model, now="2024-01-02", **window)), reference or seconds(insert)
