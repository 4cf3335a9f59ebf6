"""Columns, keys, names and comments."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from importlib.metadata import version
from uuid import UUID

import polars as pl
import pyarrow as pa
import pytest

from airflow_bollhav import testing as t
from airflow_bollhav.conformance.queries import selecting
from airflow_bollhav.conformance.site import column, day, giving
from airflow_bollhav.errors import (
    ColumnChangedError,
    DataError,
    DefinitionError,
    PlanError,
    SchemaError,
)
from airflow_bollhav.model import State


def types(sql, table="things"):
    return {name: kind for name, kind, *_ in sql(f"DESCRIBE S.{table}")}


def test_declared_columns_grow_and_never_lose(site, sql):
    def load(*columns, **row):
        site.run(site.timeless(lambda: [row], columns=list(columns)))

    load(column("n", "INT", nullable=False), n=1)
    load(column("n", "BIGINT"), column("code", "VARCHAR", length=2), code="ab")
    assert types(sql) == {"n": "BIGINT", "code": "VARCHAR"}
    with pytest.raises(DataError, match="column 'code', row 1: the value 'abc' is too long"):
        load(column("n", "BIGINT"), column("code", "VARCHAR", length=2), code="abc")
    with pytest.raises(SchemaError, match="'code' is not declared; 'n' is BIGINT, not INTEGER"):
        load(column("n", "INT"), n=1)
    assert sql("FROM S.things") == [(None, "ab")]


def test_frames_keep_their_types_and_nested_ones_grow(site, sql):
    def frame(number, **more):
        row = {"at": day(number), "clock": time(1), "span": timedelta(1), "tags": ["a"], **more}
        return lambda: pl.DataFrame([row], schema_overrides={"kind": pl.Categorical})

    site.run(site.daily(frame(1, s={"a": 1}, kind="x", price=Decimal("1.5"), later=None)), days=1)
    site.run(site.daily(frame(2, s={"a": 2, "b": "c"}, price=Decimal("1.25"), later=date.min)))
    assert types(sql, "events") == {
        "at": "TIMESTAMP WITH TIME ZONE",
        "clock": "TIME",
        "kind": "VARCHAR",
        "later": "DATE",
        "price": "DECIMAL(38,2)",
        "s": "STRUCT(a BIGINT, b VARCHAR)",
        "span": "INTERVAL",
        "tags": "VARCHAR[]",
    }
    assert sql("SELECT s.b, price::text FROM S.events ORDER BY s.a") == [
        (None, "1.50"),
        ("c", "1.25"),
    ]


def test_text_that_duckdb_parses_is_refused_by_row(site, sql):
    columns = [column("u", "UUID"), column("j", "JSONB"), column("i", "INTERVAL")]
    good = {"u": str(UUID(int=1)), "j": "[1]", "i": pa.MonthDayNano([1, -2, 3000])}
    site.run(site.timeless(lambda: pa.Table.from_pylist([good]), columns=columns))
    assert sql("SELECT i::text, j, u FROM S.things") == [
        ("1 month -2 days 00:00:00.000003", "[1]", UUID(int=1))
    ]
    for name in "uji":
        with pytest.raises(DataError, match=f"column '{name}', row 2: the value 'nonsense'"):
            rows = [{name: None}, {name: "nonsense"}]
            site.run(site.timeless(lambda rows=rows: rows, columns=columns))


def test_a_querys_columns_are_added_and_widened_but_never_lost(site, sql):
    def load(columns, **target):
        site.run(site.timeless(model=selecting(site, f"SELECT {columns}"), **target))

    load("1 AS z, [1.5] AS list, {'a': 1} AS s, 'x'::ENUM('x') AS e")
    load("sum(2) AS z, [1.25] AS list, {'a': 1, 'b': 2} AS s, 'x'::ENUM('x') AS e, 1 AS a")
    assert list(types(sql)) == ["z", "list", "s", "e", "a"]
    assert sql("FROM S.things") == [(2, [Decimal("1.25")], {"a": 1, "b": 2}, "x", 1)]
    with pytest.raises(ColumnChangedError, match=r"gives 'z' as VARCHAR.* no longer has 'a'"):
        load("'z' AS z")
    with pytest.raises(DataError, match="the column 'a' twice"):
        load("1 AS a, 2 AS A")
    load("'z' AS z", recreate_table=True)
    assert sql("FROM S.things") == [("z",)]


def test_a_query_is_cast_exactly_and_row_by_row(site, sql):
    query = "SELECT range AS id, (range * 2)::text AS n, range / 4 AS price FROM range(300000)"
    columns = [column("id", "BIGINT"), column("n", "INT"), column("price", "NUMERIC")]
    site.run(site.timeless(model=selecting(site, query), columns=columns))
    assert sql("SELECT count(*) FROM S.things WHERE n = id * 2 AND price * 4 = id") == [(300_000,)]


@pytest.mark.parametrize("hours", [2, -3, 5.5])
def test_a_fixed_offset_is_a_zone_too(site, hours):
    zone = timezone(timedelta(hours=hours))
    model = site.daily(model=selecting(site, 'SELECT {{ since }}::timestamp AS "at"'), zone=zone)
    if hours % 1 and version("duckdb").startswith("1."):
        with pytest.raises(DefinitionError, match=r"zone UTC\+05:30. Give the model a named one"):
            site.run(model, days=1)
    else:
        site.run(model, days=1 + (hours < 0))
        assert site.rows(model) == [{"at": datetime(2024, 1, 1)}]


def test_a_key_holds_across_intervals_and_shows_no_secret(site):
    columns = [column("at", "TIMESTAMPTZ"), column("value", "TEXT", unique=True, sensitive=True)]
    with pytest.raises(DataError, match=r"would hold the key \(value\) twice"):
        site.run(model := site.daily(giving("secret"), columns=columns))
    assert site.values(model) == ["secret"]


def test_checks_see_an_upserts_keys_as_stored(site):
    columns = [column("id", "INT", primary_key=True), column("price", "NUMERIC")]
    checks = [t.row_count(1, 1), t.in_range("price", max="0.0001", severity="warn")]
    for row in ({"id": 1, "price": 0}, {"id": 2, "price": 0.0002}, {"id": 2}):
        options = {"columns": columns, "write_mode": "UPSERT_NO_DELETE"}
        [landed] = site.run(
            site.timeless(lambda row=row: [row], model={"checks": checks}, **options)
        )
    assert landed.checks[1]["rows"] == [{"id": 2, "price": 0.0002}]


def test_rows_of_another_go_only_with_truncate_table(site, sql):
    site.run(model := site.timeless(giving("a")))
    sql("INSERT INTO S.things (value) VALUES ('theirs')")
    with pytest.raises(PlanError, match="truncate_table"):
        site.run(model)
    assert sql("SELECT count(*) FROM S.things") == [(2,)]


@pytest.mark.parametrize("made_by", ["us", "hand"])
def test_a_rename_keeps_rows_and_state_even_across_schemas(site, sql, made_by):
    if made_by == "hand":
        sql(f'CREATE SCHEMA {site.schema}; CREATE TABLE S.events ("at" TIMESTAMPTZ, value TEXT)')
    site.run(site.daily(giving("a")))
    renamed = site.daily(giving("b"), "orders", renamed_from=f"{site.schema}.events")
    assert site.run(renamed) == []
    other = type(site)(**vars(site) | {"schema": f"{site.schema}_new"})
    moved = other.daily(giving("c"), "orders", renamed_from=f"{site.schema}.orders")
    site.run(moved, days=3)
    assert site.values(moved) == ["a", "a", "c"]
    assert sql("SELECT count(*) FROM duckdb_tables() WHERE schema_name LIKE 'test%'") == [(1,)]


def test_a_table_that_a_person_replaced_is_noticed(site, sql):
    site.run(model := site.daily(giving("a")))
    sql("CREATE OR REPLACE TABLE S.events AS FROM S.events LIMIT 1")
    with pytest.raises(PlanError, match="another table"):
        site.run(model)


def test_suffixes_name_other_tables_in_the_same_file(site, sql):
    site.run(site.daily(giving("live")), days=1)
    model = site.daily(giving("dev"), schema_suffix_appendix=None)
    site.run(model, days=1, schema_suffix="dev", table_suffix="x")
    both = f"SELECT value FROM S.events UNION ALL SELECT value FROM {site.schema}_dev.events_x"
    assert sql(both) == [("live",), ("dev",)]


def test_descriptions_become_comments_and_others_comments_stay(site, sql):
    def load(table, value):
        columns = [column("at", "TIMESTAMPTZ"), column("value", "TEXT", description=value)]
        site.run(site.daily(giving("a"), model={"description": table}, columns=columns), days=1)
        return sql(
            "SELECT t.comment, c.comment FROM duckdb_tables() t JOIN duckdb_columns() c "
            "USING (table_oid) WHERE t.table_name = 'events' ORDER BY column_name"
        )

    assert load("It's all", "What") == [("It's all", None), ("It's all", "What")]
    sql("""COMMENT ON COLUMN S.events."at" IS 'Mine'""")
    assert load("New", None) == [("New", "Mine"), ("New", None)]


def test_a_view_of_everything_shows_a_new_column_and_is_not_redone_for_its_layout(site):
    def view(query):
        options = selecting(site, query, view=True, state=State(), description="All")
        return site.timeless(name="seen", model=options)

    site.run(site.daily(giving("a")), view("SELECT * FROM EVENTS"), days=1)
    assert site.run(view("select *\nfrom EVENTS -- all of it")) == []
    site.run(site.daily(lambda: [{"at": day(2), "new": 1}]), model := view("SELECT * FROM EVENTS"))
    assert {row["new"] for row in site.rows(model)} == {None, 1}


def test_a_decimal_is_widened_exactly_even_past_its_own_precision(site):
    price = column("value", "NUMERIC", precision=30, scale=4)
    small = pa.array([Decimal("-99.99")], pa.decimal128(4, 2))
    outgrown = pa.array([Decimal(10**20)], pa.decimal128(30, 2)).view(small.type)
    tables = [pa.table({"value": each}) for each in (small, outgrown)]
    site.run(model := site.timeless(lambda: tables, columns=[price]))
    assert site.values(model) == [Decimal("-99.99"), 10**20]
