"""Checks as the engine runs them, on a table in Postgres."""

import pytest

from airflow_bollhav import testing as t
from airflow_bollhav.errors import CheckFailedError
from airflow_bollhav.model import Batch, Contract, Model, State, Target, TimeChunking
from tests.support.running import at, run, statuses


def orders(amounts, *checks):
    return Model(
        target=Target("orders", partition_by=["at"], write_mode="RECREATE_PARTITION"),
        contract=Contract(begin=at("2024-01-01")),
        batching=Batch(time=TimeChunking(chunk="@daily")),
        state=State(),
        read=lambda interval: [{"at": interval.since, "amount": each} for each in amounts],
        checks=list(checks),
    )


def test_a_failed_check_keeps_the_old_rows_and_a_warning_does_not(warehouse):
    run(orders([1]), now="2024-01-02")
    redo = {"since": "2024-01-01", "now": "2024-01-02"}
    with pytest.raises(CheckFailedError, match="orders, 2024-01-01, failed a check") as raised:
        run(model := orders([2, -1], t.in_range("amount", min=0)), **redo)
    assert [row["amount"] for row in raised.value.results[0]["rows"]] == [-1]
    assert warehouse.column("SELECT amount FROM orders") == [1]
    assert statuses(warehouse, model) == ["error"]

    [applied] = run(orders([2, -1], t.in_range("amount", min=0, severity="warn")), **redo)
    assert [(each["passed"], each["count"]) for each in applied.checks] == [(False, 1)]
    assert warehouse.column("SELECT amount FROM orders ORDER BY 1") == [-1, 2]


def test_each_interval_of_a_backfill_is_checked_by_itself(warehouse):
    five = [t.not_null("at"), t.unique("amount"), t.row_count(2, 2), t.schema("at")]
    run(orders([1, 2], *five, t.freshness("at", 1)), now="2024-01-04")
    assert warehouse.count("orders") == 6
