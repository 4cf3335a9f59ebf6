"""What the five built-in checks add to a load."""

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


def measure() -> list[dict]:
    rows = frame(1_000_000)
    with warehouse() as conn:

        def load(name: str, checks: list) -> float:
            target = {"columns": columns()}
            model = batched(name, end="2024-01-02", read=lambda: rows, target=target, checks=checks)
            conn.execute("CHECKPOINT")
            return seconds(lambda: run(model))

        rounds = [[load(f"checked{n}", CHECKS), load(f"plain{n}", [])] for n in range(ROUNDS)]
    ours, reference = map(min, zip(*rounds, strict=True))
    name = "1M rows with five checks, against none"
    return [{"name": name, "ours": ours, "reference": reference, "unit": "s", "target": 1.25}]
