import json
import re
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from airflow_bollhav import testing as t
from airflow_bollhav.checks import enforce, evaluate
from airflow_bollhav.errors import CheckFailedError, DataError
from airflow_bollhav.model import Model, Target, TZInterval
from airflow_bollhav.postgres import PostgresColumn

NOW = datetime(2025, 3, 2, 15, tzinfo=UTC)
ORDERS = pl.DataFrame(
    {
        "id": [1, 1, 1, 2, None, None],
        "amount": [5.0, -1.0, 0.0, float("nan"), None, 10.0],
        "state": ["new", "paid", "Paid", None, "new", "new"],
    }
)


@pytest.mark.parametrize(
    ("check", "count"),
    [
        (t.not_null("id"), 2),
        (t.not_null("id", "amount"), 3),
        (t.unique("id"), 3),
        (t.unique("id", "state"), 1),
        (t.accepted_values("state", ["new", "paid"]), 1),
        (t.in_range("amount", 0, 10), 1),
        (t.in_range("id", min=1.5), 3),
        (t.references("id", "ref('known')", "key"), 1),
        (t.sql("SELECT * FROM {{ this }} WHERE state = 'new' -- why\n"), 3),
    ],
    ids=lambda value: getattr(value, "label", ""),
)
def test_a_check_counts_the_rows_that_offend(check, count):
    [result] = t.run_checks(ORDERS, [check], tables={"known": pd.DataFrame({"key": [1.0, 2.5]})})
    assert (result.passed, result.rows_failed) == (False, count)
    assert 1 <= len(result.rows) <= 5


@pytest.mark.parametrize(
    ("newest", "days"),
    [
        (202502, 29),
        (202502.0, 29),
        ("2025-02", 29),
        (20250301, 1),
        ("2025-03-01", 1),
        (date(2025, 3, 1), 1),
        (datetime(2025, 3, 1, 3), 1.5),
        ("2025-03-01T04:00+01:00", 1.5),
    ],
)
def test_freshness_reads_months_dates_and_times(newest, days):
    checks = [t.freshness("at", days), t.freshness("at", days - 0.01)]
    results = t.run_checks(pl.DataFrame({"at": [newest, None]}), checks, now=NOW)
    assert [result.passed for result in results] == [True, False]


def test_a_backfill_is_as_fresh_as_its_interval_allows():
    model = Model(target=Target(name="orders"), checks=[t.freshness("day", 1)])
    rows = pl.DataFrame({"day": [date(2013, 1, 1)]})
    day = TZInterval(datetime(2013, 1, 1, tzinfo=UTC), datetime(2013, 1, 2, tzinfo=UTC))
    assert enforce(model, rows, interval=day, now=NOW)[0]["passed"]
    with pytest.raises(CheckFailedError, match="4443 days old"):
        enforce(model, rows, interval=None, now=NOW)


def test_a_check_that_cannot_run_fails_alone():
    results = t.run_checks(
        ORDERS,
        [
            {"uniq": "id"},
            t.not_null("ID"),
            t.in_range("amount", min="zero"),
            t.freshness("state", 1),
            t.references("id", "customers"),
            t.sql("SELECT nothing FROM {{ this }}"),
            t.in_range("id", min=1),
            "row_count",
        ],
    )
    assert [result.passed for result in results] == [False] * 6 + [True] * 2
    causes = ["mean 'unique'", "mean 'id'", "'zero' is not", "YYYYMM", "tables=", "nothing"]
    for result, cause in zip(results, causes, strict=False):
        assert cause in result.details


def test_what_is_no_frame_is_refused():
    with pytest.raises(DataError, match="cannot read a str"):
        t.run_checks("orders.csv", ["row_count"])


def test_a_pandas_index_and_mixed_objects_are_checked_too():
    frame = pd.DataFrame({"id": [1, 1], "mixed": ["a", 2], 3: [None, 1]}).set_index("id")
    results = t.run_checks(frame, [t.unique("id"), t.unique("mixed"), t.not_null("3")])
    assert [result.count for result in results] == [1, 0, 1]


def test_a_column_name_is_never_a_pattern():
    frame = pl.DataFrame({"*": [1], "^a$": [1], "a": [None]})
    assert t.run_checks(frame, [t.not_null("*", "^a$")])[0].passed


def test_with_no_table_there_are_no_rows():
    checks = [t.not_null("a"), t.schema("a"), t.row_count(0), t.row_count(), t.freshness("a", 1)]
    results = evaluate(Model(Target("orders"), checks=checks), None, interval=None, now=NOW)
    assert [result["passed"] for result in results] == [True, True, True, False, False]


def test_results_are_strict_json_of_bounded_size():
    odd = {"n": float("inf"), "d": Decimal("1.10"), "b": b"\xff", "s": "\0" + "x" * 999, "l": [1]}
    model = Model(Target("orders"), checks=[t.sql("SELECT * FROM {{ this }}", severity="warn")])
    [result] = enforce(model, pl.DataFrame([odd] * 99), interval=None, now=NOW)
    assert result["count"] == 99
    assert json.loads(json.dumps(result, allow_nan=False))["rows"] == 5 * [
        {"n": "inf", "d": "1.10", "b": "ff", "s": "\\0" + "x" * 199 + "…", "l": "[1]"}
    ]


def test_no_result_shows_a_sensitive_value():
    target = Target("people", columns=[PostgresColumn("id"), PostgresColumn("ssn", sensitive=True)])
    checks = [
        t.unique("ssn"),
        t.sql("SELECT * FROM {{ this }}"),
        t.sql("SELECT ssn AS id FROM {{ this }}"),
        t.sql("SELECT * FROM {{ this }} WHERE CAST(ssn AS int) > 1"),
        t.freshness("ssn", 1),
    ]
    rows = pl.DataFrame({"id": ["a", "b"], "ssn": ["secret", "secret"]})
    with pytest.raises(CheckFailedError) as raised:
        enforce(Model(target, checks=checks), rows, interval=None, now=NOW)
    assert "secret" not in f"{raised.value} {raised.value.results}"
    assert raised.value.results[0]["rows"] == [{"id": "a"}, {"id": "b"}]


def test_a_notebook_shows_verdicts_and_keeps_text_as_text():
    frame = pl.DataFrame({"<i>": ["<script>", "<script>"]})
    checks = [t.unique("<i>"), t.not_null("<i>"), t.row_count(3, severity="warn")]
    html = t.run_checks(frame, checks)._repr_html_()
    assert re.findall("PASS|WARN|FAIL", html) == ["FAIL", "PASS", "WARN"]
    assert "&lt;script&gt;" in html
    assert "<script>" not in html and "<i>" not in html


def test_the_reference_pages_examples_run():
    page = (Path(__file__).parents[2] / "docs/reference/checks.md").read_text()
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(example, names)
    assert len(names["orders"].checks) == 4
    assert "\n".join(map(str, names["results"])) in page
