import subprocess
import sys

import pytest

from airflow_bollhav import testing as t
from airflow_bollhav.core.checks import parse_checks
from airflow_bollhav.errors import DefinitionError
from airflow_bollhav.model import Model, Target


@pytest.mark.parametrize(
    ("entry", "typed"),
    [
        ({"not_null": ["a", "b"]}, t.not_null("a", "b")),
        ({"not_null": "a"}, t.not_null(["a"])),
        ({"Not Null": {"columns": ["a"]}}, t.not_null(columns=["a"])),
        ({"unique": {"column": "a", "severity": "Warning"}}, t.unique("a", severity="warn")),
        (
            {"unique": "a", "severity": "warn", "name": "n"},
            t.unique("a", severity="warn", name="n"),
        ),
        ("row_count", t.row_count()),
        ({"row_count": {"min": "2", "max": 3}}, t.row_count(2, 3)),
        ({"schema": {"expected": ["a"]}}, t.schema("a")),
        ({"freshness": {"column": "a", "max_age_days": 90}}, t.freshness("a", 90)),
        ({"accepted_values": {"column": "a", "values": ["010"]}}, t.accepted_values("a", "010")),
        ({"in_range": {"column": "a", "min": 0}}, t.in_range("a", min=0)),
        ({"references": {"column": "a", "to": "p", "field": "b"}}, t.references("a", "p", "b")),
        ({"sql": "SELECT 1"}, t.sql("SELECT 1")),
    ],
)
def test_a_dict_and_a_typed_call_declare_the_same_check(entry, typed):
    assert Model(target=Target(name="orders"), checks=[entry]).checks == [typed]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"not_nul": ["a"]}, "no check 'not_nul'.*Did you mean 'not_null'"),
        ({"not_null": ["a"], "unique": ["a"]}, "is not one check"),
        (t.row_count, "is not one check"),
        ("unique", "unique needs columns="),
        ({"not_null": []}, "columns=.* is not valid"),
        ({"row_count": 5}, "mapping with min, max"),
        ({"row_count": {"max": 0}}, "min=1 above max=0"),
        ({"row_count": {"mn": 1}}, "no argument 'mn'. Did you mean 'min'"),
        ({"freshness": {"column": "a"}}, "needs max_age_days="),
        ({"in_range": {"column": "a"}}, "has no bound"),
        ({"in_range": {"column": "a", "min": 2, "max": 1}}, "Swap them"),
        ({"references": {"columns": ["a", "b"], "to": "p", "to_columns": "a"}}, "one for each"),
        ({"unique": "a", "severity": "loud"}, "'error' or 'warn'"),
    ],
)
def test_a_bad_check_is_refused_when_the_model_is_built(entry, message):
    with pytest.raises(DefinitionError, match=f"^raw.orders: .*{message}"):
        Model(target=Target(name="orders", schema="raw"), checks=[entry])


def test_a_checks_own_severity_outranks_the_default():
    checks = parse_checks(["row_count", {"unique": "a", "severity": "error"}], severity="warn")
    assert [check.severity for check in checks] == ["warn", "error"]


def test_declaring_checks_loads_no_engine():
    script = (
        "import sys, airflow_bollhav.testing as t; t.unique('a');"
        "print({'airflow', 'pandas', 'polars', 'psycopg', 'pyarrow', 'pyspark'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
