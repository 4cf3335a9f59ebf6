import re
from decimal import Decimal
from pathlib import Path

import pytest

from airflow_bollhav.core.declaration import evolve
from airflow_bollhav.errors import DataError
from tests.support.running import at, run

PAGE = (Path(__file__).parents[3] / "docs/reference/postgres.md").read_text()


def test_the_example_loads_and_its_error_is_the_real_one(warehouse):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)\n```", PAGE, re.S))
    exec(blocks["python"], names := {})
    run(names["prices"], now="2024-01-03")
    assert warehouse.rows("SELECT * FROM raw.prices") == [
        (Decimal("19.90"), "A-1", at("2024-01-02"))
    ]

    rows = [{"sku": "A-1", "price": price, "updated_at": None} for price in (1, 0.125)]
    with pytest.raises(DataError) as caught:
        run(evolve(names["prices"], read=lambda: rows), now="2024-01-04")
    assert str(caught.value) == blocks["text"]
