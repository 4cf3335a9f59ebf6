"""What the five built-in checks add to a load."""

from collections.abc import Iterator

from airflow_bollhav.testing import freshness, not_null, row_count, schema, unique
from benchmarks.bench import TYPES, columns, frame, seconds, warehouse
from tests.support.models import batched
from tests.support.running import run

ROUNDS = 3
CHECKS = [
    not_null("id", "name"),
    unique("id"),
    row_count(min=1),
    schema(*TYPES),
    freshness("at", max_age_days=2),
]


def measure() -> Iterator[dict]:
    rows = frame(1_000_000)
    plain, keyed = {"columns": columns()}, {"columns": columns(keyed=True)}
    ways = {
        "copied": {"read": lambda: rows, "target": plain},
        "upserted": {"read": lambda: rows, "target": keyed | {"write_mode": "UPSERT_NO_DELETE"}},
        "selected": {"read": None, "query": "SELECT * FROM raw.copied_0_0", "target": plain},
    }
    with warehouse() as conn:

        def load(way: str, turn: int, checks: list) -> float:
            name = f"{way}_{turn}_{len(checks)}"
            model = batched(name, end="2024-01-02", checks=checks, **ways[way])
            conn.execute("CHECKPOINT")
            return seconds(lambda: run(model))

        for way in ways:
            rounds = [[load(way, turn, CHECKS), load(way, turn, [])] for turn in range(ROUNDS)]
            ours, reference = map(min, zip(*rounds, strict=True))
            name = f"1M rows {way} with five checks, against none"
            yield {"name": name, "ours": ours, "reference": reference, "unit": "s", "target": 1.25}
