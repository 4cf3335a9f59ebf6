import json
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from airflow_bollhav import testing as t
from airflow_bollhav.checks import enforce, evaluate
from airflow_bollhav.model import Model, Source, SourceModel, State, Target
from airflow_bollhav.postgres import PostgresColumn
from tests.checks.support import rows_in

NOW = datetime(2025, 1, 1, tzinfo=UTC)


@pytest.fixture
def conn(warehouse):
    with warehouse.connect(autocommit=False) as conn:
        conn.execute("CREATE TABLE orders AS SELECT 1 AS id, 'secret'::text AS card")
        yield conn


def results(conn, *checks, target=None, copied=None, **declared):
    model = Model(target or Target("orders"), checks=list(checks), **declared)
    return evaluate(model, rows_in(conn, "orders", copied), interval=None, now=NOW)


def test_a_warning_that_errors_leaves_the_transaction_usable(conn, warehouse):
    checks = [
        t.sql("SELECT * FROM {{ this }} WHERE 1 / (id - 1) > 0", severity="warn"),
        "row_count",
    ]
    model = Model(Target("orders"), checks=checks)
    broken, counted = enforce(model, rows_in(conn, "orders"), interval=None, now=NOW)
    conn.commit()
    assert (broken["passed"], broken["details"]) == (False, "It could not run: division by zero")
    assert counted["passed"]
    assert warehouse.count("orders") == 1


def test_a_check_changes_nothing(conn):
    conn.execute(
        "CREATE FUNCTION wipe() RETURNS bool AS 'DELETE FROM orders; SELECT true' LANGUAGE sql"
    )
    assert results(conn, t.sql("SELECT 1 WHERE wipe()"))[0]["count"] == 1
    assert conn.execute("SELECT count(*) FROM orders").fetchone() == (1,)


def test_other_tables_are_found_in_the_models_environment(conn):
    conn.execute("CREATE SCHEMA raw; CREATE TABLE raw.known AS SELECT 2 AS id")
    conn.execute("CREATE SCHEMA raw_dev; CREATE TABLE raw_dev.known AS SELECT 1 AS id")
    checks = [
        t.references("id", "raw.known"),
        t.sql("SELECT id FROM {{ this }} EXCEPT SELECT id FROM {{ ref('raw.known') }}"),
    ]
    upstream = [Source("raw.known", type=SourceModel(), contract="exists")]
    for suffix, count in (("", 1), ("dev", 0)):
        target = Target("orders", schema_suffix=suffix, schema_suffix_appendix=None)
        found = results(conn, *checks, target=target, upstream=upstream, state=State())
        assert [each["count"] for each in found] == [count, count]


def test_no_result_shows_a_sensitive_value(conn):
    columns = [PostgresColumn("id"), PostgresColumn("card", sensitive=True)]
    found = results(
        conn,
        t.accepted_values("card", ["x"]),
        t.sql("SELECT o FROM {{ this }} o"),
        t.sql("SELECT * FROM {{ this }} WHERE card::int > 0"),
        t.sql("SELECT * FROM nowhere"),
        target=Target("orders", columns=columns),
    )
    assert not any(each["passed"] for each in found)
    assert "secret" not in json.dumps(found)
    assert found[0]["rows"] == [{"id": 1}]
    assert 'relation "nowhere" does not exist' in found[3]["details"]


def test_enums_uuids_and_domains_are_compared_by_value(conn):
    conn.execute("CREATE TYPE mood AS ENUM ('good'); CREATE DOMAIN price AS int NOT NULL")
    conn.execute(
        "ALTER TABLE orders ADD m mood DEFAULT 'good', ADD p price DEFAULT 9, "
        "ADD u uuid DEFAULT gen_random_uuid()"
    )
    checks = t.accepted_values("m", ["good", "odd"]), t.in_range("p", max=10), t.unique("u")
    assert [each["passed"] for each in results(conn, *checks)] == [True] * 3


def test_the_table_has_the_last_word_over_the_copy_in_memory(conn):
    copied = pa.table({"id": pa.array([None], pa.int32())})
    assert results(conn, t.not_null("id"), copied=copied)[0]["passed"]
