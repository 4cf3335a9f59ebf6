from __future__ import annotations

from datetime import date
from typing import ClassVar

import pytest

import airflow_bollhav.components as il


def test_annotations_written_as_strings_declare_the_same():
    @il.schema
    class Row:
        date: date
        region: str | None = None

    @il.config
    class Region:
        code: str = "eu"

    @il.source
    class Shop(il.Source):
        page_size: ClassVar[int] = 10
        region: Region
        since: date = date(2026, 1, 1)

        @il.asset(schema=Row)
        def orders(self, other: Region, gone: il.Upstream | None) -> list[dict]:
            return [{"date": str(self.since), "region": self.region.code + other.code}]

    assert Shop().orders.run() == [{"date": date(2026, 1, 1), "region": "eueu"}]
    with pytest.raises(TypeError, match="page_size is 'ten'"):
        il.source(page_size="ten")(Shop)
