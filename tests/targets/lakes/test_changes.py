"""What a reader's result replaces, for a model with no intervals."""

from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest

from airflow_bollhav.errors import DataError, PlanError, SchemaError
from airflow_bollhav.targets.lake import (
    AddPartitions,
    Append,
    Overwrite,
    ReplacePartitions,
    open_table,
)
from tests.targets.lakes.support import frame, load, months, receipt_for, rows, values, writing


def test_a_plain_result_replaces_the_table(lake):
    model = lake.monthly()
    load(model, months(m1="a", m2="b"))
    load(model, pd.DataFrame({"month": [2], "value": ["c"]}))
    assert rows(model) == [(2, "c")]
    assert open_table(model).to_pandas().to_dict("list") == {"month": [2], "value": ["c"]}


@pytest.mark.parametrize("partition_by", [["month"], [], ["value"], ["value", "month"]], ids=str)
def test_replacing_partitions_keeps_the_history(lake, partition_by):
    model = lake.model(partition_by=partition_by)
    load(model, ReplacePartitions(months(m1="a", m2="a"), by=["month"]))
    for _ in range(2):
        load(model, ReplacePartitions(months(m2="b", m3="b"), by=["month"]))
    assert rows(model) == [(1, "a"), (2, "b"), (3, "b")]
    assert open_table(model).partition_values("month") == [1, 2, 3]


def test_a_listed_partition_with_no_rows_is_emptied(lake):
    model = lake.monthly()
    load(model, months(m1="a", m2="a", m3="a"))
    load(model, ReplacePartitions(months(m3="b"), values=["2", "3"]))
    assert rows(model) == [(1, "a"), (3, "b")]
    with pytest.raises(DataError, match="not among the partitions to replace"):
        load(model, ReplacePartitions(months(m1="c"), values=[3]))
    load(model, ReplacePartitions(None, values=[1, 3]))
    assert frame(model).schema == months(m1="a").schema
    assert rows(model) == []


@pytest.mark.parametrize("partition_by", [["month"], []], ids=str)
def test_only_unseen_partitions_are_added(lake, partition_by):
    model = lake.model(partition_by=partition_by)
    load(model, AddPartitions(months(m1="a"), by=["month"]))
    load(model, AddPartitions(months(m1="b", m2="b"), by=["month"]))
    assert rows(model) == [(1, "a"), (2, "b")]


def test_several_writes_act_in_order_and_show_only_at_the_commit(lake):
    model = lake.monthly()
    load(model, months(m1="old", m2="old"))
    with writing(model) as write:
        write.write(ReplacePartitions(months(m2="first", m3="first")))
        write.write(iter([ReplacePartitions(months(m3="second")), Append(months(m3="third"))]))
        assert values(model) == ["old", "old"]
        assert write.rows == write.written().collect().height == 3
        write.commit(receipt_for(None))
    assert rows(model) == [(1, "old"), (2, "first"), (3, "second"), (3, "third")]


@pytest.mark.parametrize(
    "nothing", [Append(None), ReplacePartitions(None), ReplacePartitions(pd.DataFrame({"x": []}))]
)
def test_no_rows_replace_no_partition(lake, nothing):
    model = lake.monthly()
    load(model, months(m1="a"))
    load(model, nothing)
    assert rows(model) == [(1, "a")]


def test_a_table_exists_once_a_result_has_given_it_columns(lake):
    model = lake.monthly()
    table = open_table(model)
    load(model, None)
    assert (table.exists(), table.partition_values("month")) == (False, [])
    with pytest.raises(SchemaError, match=r"There is no .* table orders at"):
        table.to_polars()
    load(model, pl.DataFrame(schema={"month": pl.Float64, "value": pl.Null}))
    assert table.exists()
    assert frame(model).columns == ["month", "value"]
    load(model, Append(months(m1=1.5)))
    assert rows(model) == [(1, 1.5)]


def test_an_overwrite_may_change_columns_and_partitions(lake):
    load(lake.monthly(), months(m1="a"))
    retyped = pl.DataFrame({"value": [1.5], "month": [7], "new": [True]})
    load(lake.monthly(), Overwrite(retyped))
    assert frame(lake.monthly()).equals(retyped)
    moved = lake.model(partition_by=["kind"])
    load(moved, pl.DataFrame({"kind": ["x"], "value": [2.5]}))
    load(moved, ReplacePartitions(pl.DataFrame({"kind": ["y"], "value": [3.5]})))
    assert [row[:2] for row in rows(moved)] == [("x", 2.5), ("y", 3.5)]


def test_only_iceberg_keeps_a_partition_columns_type_for_ever(lake):
    model, retyped = lake.monthly(), [{"month": "January", "value": "b"}]
    load(model, months(m1="a"))
    if lake.format == "iceberg":
        with pytest.raises(DataError, match="'month' is stored as int64"):
            load(model, retyped)
    else:
        load(model, retyped)
        assert rows(model) == [("January", "b")]


@pytest.mark.parametrize(
    "keys",
    [
        ["007", "a/b", "50%", "%2F", "x=y", "å ä", "it's", "*?[#]", "_", "..", "a+b", None],
        [date(2024, 1, 31), None],
        [True, False],
        [-1, 0],
        [datetime(2024, 1, 1), datetime(2024, 2, 1)],
        [0.5, 1.5],
    ],
    ids=lambda keys: type(keys[0]).__name__,
)
def test_any_partition_value_comes_back_as_it_was(lake, keys):
    model = lake.model(partition_by=["key"])
    load(model, pl.DataFrame({"key": keys, "value": "old"}))
    load(model, ReplacePartitions(pl.DataFrame({"key": keys[1:], "value": "new"})))
    expected = [(keys[0], "old"), *((key, "new") for key in keys[1:])]
    assert rows(model) == sorted(expected, key=repr)


def test_empty_text_cannot_name_a_partition(lake):
    with pytest.raises(DataError, match="read back as null"):
        load(lake.model(partition_by=["key"]), [{"key": "", "value": 1}])


def test_a_write_that_failed_is_never_committed(lake):
    def reader():
        yield Overwrite(months(m2="new"))
        raise OSError

    model = lake.monthly()
    load(model, months(m1="old"))
    with writing(model) as write:
        with pytest.raises(OSError):
            write.write(reader())
        with pytest.raises(DataError, match="failed partway"):
            write.commit(receipt_for(None))
    assert values(model) == ["old"]
    assert len(list(lake.root.rglob("*.parquet"))) == 1


def test_someone_elses_rows_are_not_replaced_unasked(parquet):
    (parquet.root / "orders").mkdir()
    months(m1="theirs").write_parquet(parquet.root / "orders/data.parquet")
    with pytest.raises(PlanError, match=r"1 row that it did not write.*truncate_table"):
        load(parquet.model(), months(m1="ours"), known_rows=0)
    assert values(parquet.model()) == ["theirs"]
