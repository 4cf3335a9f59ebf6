from datetime import UTC, date, datetime

import pytest

from airflow_bollhav.errors import DataError
from airflow_bollhav.layers.incremental import recent_months
from tests.layers.projects import PANDAS, POLARS

MONTHS = range(202601, 202608)
TELLING = """
    with open("told.txt", "w") as file:
        print(self.year_months, end="", file=file)
    return input_tables["raw"]
"""
DATED = {
    POLARS: 'return input_tables["raw"].with_columns(pl.col("year_month").str.to_date())',
    PANDAS: """
        raw = input_tables["raw"]
        return raw.assign(year_month=raw["year_month"].astype("datetime64[us]").dt.date)
    """,
}


def load(project, periods, version):
    lines = "".join(f"{period},{version}\n" for period in periods)
    project.write("data/sales.csv", f"year_month,version\n{lines}")
    project.run()
    return project.rows("flatfile_sales", "year_month", "version")


def declare(project, body=TELLING, **keys):
    keys = {"partition_by": ["year_month"], **keys}
    project.job("flatfile_sales", body, reads="sales.csv", incremental=True, **keys)


def told(project):
    return (project.root / "told.txt").read_text()


def test_the_window_is_this_month_and_the_three_before():
    assert recent_months(datetime(2026, 2, 28, tzinfo=UTC)) == [202511, 202512, 202601, 202602]


@pytest.mark.parametrize("partition_by", [["year_month"], []])
@pytest.mark.parametrize(
    ("base", "table_format"),
    [(POLARS, "parquet"), (PANDAS, "parquet"), (POLARS, "delta"), (POLARS, "iceberg")],
)
def test_a_rerun_replaces_recent_months_and_keeps_history(
    project, base, table_format, partition_by
):
    declare(project, base=base, table_format=table_format, partition_by=partition_by)
    assert load(project, MONTHS[:4], 1) == [(month, 1) for month in MONTHS[:4]]
    assert told(project) == "None"
    for _ in range(2):
        assert load(project, [202602, *MONTHS[3:]], 2) == [
            *((month, 1) for month in MONTHS[:3]),
            *((month, 2) for month in (202604, 202605, 202606)),
        ]
    assert told(project) == "[202603, 202604, 202605, 202606]"


@pytest.mark.parametrize(
    ("choice", "versions"),
    [("self.year_months = [202602]", [1, 2, 1]), ("self.year_months = None", [1, 2, 2])],
)
def test_a_job_may_choose_its_own_months(project, choice, versions):
    declare(project, f'{choice}\nreturn input_tables["raw"]', partition_by=[])
    load(project, MONTHS[:3], 1)
    assert [version for _, version in load(project, MONTHS[1:3], 2)] == versions


def test_old_data_passes_its_tests_again(project):
    project.settings["enforce_tests"] = True
    declare(project, tests=[{"row_count": {"min": 2}}])
    assert load(project, [201301, 201302], 1) == load(project, [201301, 201302], 2)


@pytest.mark.parametrize(
    ("unit", "versions", "months"),
    [
        (2, [1, 1, 2, 2, 2], "[202603, 202604, 202605, 202606]"),
        ("append", [1, 1, 1, 1, 2], "None"),
        ("overwrite", [2, 2, 2, 2], "None"),
    ],
)
def test_a_unit_goes_by_what_is_stored(project, unit, versions, months):
    declare(project, incremental_unit=unit)
    load(project, MONTHS[:4], 1)
    assert [version for _, version in load(project, MONTHS[1:5], 2)] == versions
    assert told(project) == months


@pytest.mark.parametrize("base", DATED)
def test_a_month_of_dates_is_replaced_whole(project, base):
    declare(
        project,
        DATED[base],
        base=base,
        incremental_type="date",
        incremental_unit=1,
        partition_by=[],
    )
    load(project, ["2025-01-31", "2025-02-01", "2025-02-20"], 1)
    assert load(project, ["2025-01-31", "2025-02-02", "2025-03-01"], 2) == [
        (date(2025, 1, 31), 1),
        (date(2025, 2, 2), 2),
        (date(2025, 3, 1), 2),
    ]


@pytest.mark.parametrize(
    ("zone", "unit", "versions"),
    [("Asia/Tokyo", 1, [1, 1, 2, 2]), ("America/New_York", "append", [1, 1, 1, 2])],
)
def test_a_month_of_times_is_that_of_the_results_zone(project, zone, unit, versions):
    times = f'pl.col("year_month").str.to_datetime(time_zone="{zone}")'
    body = f'return input_tables["raw"].with_columns({times})'
    keys = {"incremental_type": "date", "incremental_unit": unit, "table_format": "delta"}
    declare(project, body, partition_by=[], **keys)
    old = ["2025-01-15 12:00", "2025-01-31 23:30", "2025-02-28 23:30"]
    load(project, old, 1)
    rows = load(project, [*old[:2], "2025-02-01 00:30", "2025-03-09 12:00"], 2)
    assert [version for _, version in rows] == versions


def test_pandas_times_may_have_a_fixed_offset(project):
    body = """
        import pandas as pd
        return input_tables["raw"].assign(year_month=lambda raw: pd.to_datetime(raw["year_month"]))
    """
    declare(
        project, body, base=PANDAS, incremental_type="date", incremental_unit=1, partition_by=[]
    )
    times = ["2025-01-05T00:30+01:00", "2025-02-01T00:30+01:00"]
    load(project, times, 1)
    assert [version for _, version in load(project, times, 2)] == [1, 2]


def test_history_is_still_loaded_after_a_first_run_with_no_rows(project):
    declare(project)
    assert load(project, [], 1) == []
    assert load(project, [202001, 202606], 2) == [(202001, 2), (202606, 2)]


def test_months_may_be_text(project):
    declare(project, 'return input_tables["raw"].cast({"year_month": pl.String})', partition_by=[])
    load(project, [202601, 202606], 1)
    assert load(project, [202601, 202606], 2) == [("202601", 1), ("202606", 2)]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('return input_tables["raw"].drop("year_month")', "no column 'year_month'"),
        (TELLING, "numbers such as 202601 .* not '2026-01-01'"),
        (DATED[POLARS], "set incremental_type: date"),
    ],
)
def test_a_result_without_months_is_refused_from_the_first_run(project, body, words):
    declare(project, body)
    with pytest.raises(DataError, match=words):
        load(project, ["2026-01-01"], 1)
    assert not (project.root / "outputs/tables/flatfile_sales").exists()
