from datetime import UTC, date, datetime

import polars as pl
import pytest

import airflow_bollhav.components as il
from airflow_bollhav.components.rows import conforming
from airflow_bollhav.errors import DataError
from tests.components.parts import DAILY, JAN_1, giving, stored

POSTGRES = il.PostgresDestination(dsn_env_var="WAREHOUSE")


@il.schema
class Click:
    day: date
    n: int
    label: str | None


def load(rows, *destinations, **options):
    asset = giving(rows, partitioning=DAILY, **options)(destinations=destinations or POSTGRES)
    asset.materialize(JAN_1)
    return asset


def test_a_reader_that_fails_midway_leaves_the_old_rows(warehouse):
    def pages(context):
        yield [{"day": JAN_1, "n": n} for n in range(15_000)]
        raise OSError("down")

    load({"day": JAN_1, "n": 1}, schema=Click)
    with pytest.raises(OSError, match="down"):
        load(pages, schema=Click)
    assert warehouse.rows("SELECT * FROM things") == [(JAN_1, 1, None)]


def test_a_frame_reaches_postgres_without_becoming_python_values(warehouse, monkeypatch):
    monkeypatch.setattr(conforming, "values", lambda column: pytest.fail("went value by value"))
    frame = pl.select(
        day=pl.lit("2026-01-01"), N=pl.int_range(70_000, dtype=pl.Int32), label=pl.lit("x")
    )
    asset = giving(frame, partitioning=DAILY, schema=Click, normalizer=il.Normalizer())
    assert il.DAG(asset(destinations=POSTGRES)).materialize(JAN_1).errors == {}
    assert warehouse.rows("SELECT count(*), max(n), min(day) FROM things") == [
        (70_000, 69_999, JAN_1)
    ]


@pytest.mark.parametrize(
    "granularity, value, kept",
    [
        ("day", "2026-01-01", JAN_1),
        ("day", "2026-01-01T00:00:00Z", datetime(2026, 1, 1, tzinfo=UTC)),
        ("hour", "2026-01-01T00", datetime(2026, 1, 1, tzinfo=UTC)),
        ("month", "2026-01", JAN_1),
        ("year", 2026, JAN_1),
    ],
)
def test_without_a_schema_the_partition_column_becomes_a_time(warehouse, granularity, value, kept):
    config = il.TimePartitionConfig(column="at", granularity=granularity)
    asset = giving([{"at": value, "n": 1}, {"at": value, "n": 1.5}], partitioning=config)
    for _ in range(2):
        asset(destinations=POSTGRES).materialize(JAN_1)
    assert warehouse.rows("SELECT * FROM things ORDER BY n") == [(kept, 1), (kept, 1.5)]


def test_a_partition_column_declared_as_text_is_stored_as_a_date(warehouse):
    @il.schema
    class Loose:
        day: str

    assert stored(load({"day": "2026-01-01"}, schema=Loose), JAN_1) == [{"day": JAN_1}]


def test_a_field_can_join_a_schema_whose_table_has_rows(warehouse):
    class More(Click):
        cost: float

    load({"day": JAN_1, "n": 1}, schema=Click)
    assert stored(load({"day": JAN_1, "n": 1, "cost": 2}, schema=More), JAN_1)[0]["cost"] == 2


def test_postgres_commits_only_once_every_other_destination_has_the_rows(
    warehouse, state_database, tmp_path
):
    second, files = (
        il.PostgresDestination(dsn_env_var="STATE"),
        il.CSVDestination(base_path=tmp_path),
    )
    asset = load({"day": JAN_1, "n": 1}, files, POSTGRES, second, schema=Click)
    row = {"day": JAN_1, "n": 1, "label": None}
    assert [stored(asset, JAN_1, destination=each) for each in asset.destinations] == [[row]] * 3
    (tmp_path / "file").touch()
    with pytest.raises(OSError):
        load({"day": JAN_1, "n": 2}, POSTGRES, files(base_path=tmp_path / "file"), schema=Click)
    assert warehouse.column("SELECT n FROM things") == [1]


@pytest.mark.parametrize("day", ["2026-01-02", None])
def test_rows_that_postgres_refuses_reach_no_other_destination(warehouse, day):
    memory = il.MemoryDestination()
    with pytest.raises(DataError, match="day"):
        load([{"day": "2026-01-01"}, {"day": day}], POSTGRES, memory)
    assert memory.partition_row_counts(il.IOContext(giving(None)())) == {}


def test_one_database_twice_is_refused(warehouse):
    with pytest.raises(il.ConfigError, match="two destinations in one database"):
        load([], POSTGRES, il.PostgresDestination())


def test_run_needs_no_database():
    assert giving({"n": 1})(destinations=il.PostgresDestination(dsn_env_var="NOWHERE")).run() == [
        {"n": 1}
    ]
