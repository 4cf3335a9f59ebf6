"""Data checks: typed declarations for `Model(checks=[...])`, and `run_checks` for any frame."""

from airflow_bollhav.checks.evaluation import run_checks
from airflow_bollhav.checks.helpers import (
    accepted_values,
    freshness,
    in_range,
    not_null,
    references,
    row_count,
    schema,
    sql,
    unique,
)
from airflow_bollhav.checks.results import TestResult
from airflow_bollhav.core.checks import Check
from airflow_bollhav.errors import CheckFailedError

__all__ = [
    "Check",
    "CheckFailedError",
    "TestResult",
    "accepted_values",
    "freshness",
    "in_range",
    "not_null",
    "references",
    "row_count",
    "run_checks",
    "schema",
    "sql",
    "unique",
]
