import json
import os
import subprocess
import sys

import polars as pl
import pytest
from typer.testing import CliRunner

from airflow_bollhav.cli import build_app
from airflow_bollhav.errors import SettingsError
from tests.layers.projects import PANDAS

COUNTING = """
    print("counting")
    with open("runs.txt", "a") as file:
        print(self.layer, file=file)
    return input_tables["raw"]
"""


@pytest.fixture
def sales(project, monkeypatch):
    project.write("data/sales.csv", "id,year_month\n1,202601\n2,202606\n")
    project.job("my-marts_sales", COUNTING, reads="bronze_sales", tests=[{"unique": "id"}])
    project.job("bronze_sales", COUNTING, reads="flatfile_sales", base=PANDAS)
    project.job("flatfile_sales", COUNTING, reads="sales.csv", tests=["row_count"])
    monkeypatch.chdir(project.root)
    return project


def bollhav(*words):
    return CliRunner().invoke(build_app(), words, catch_exceptions=False)


def runs(project):
    file = project.root / "runs.txt"
    layers = file.read_text().split()
    file.write_text("")
    return layers


def test_run_redoes_the_chosen_jobs_in_order(sales, warehouse):
    for flags, layers in [
        ([], ["flatfile", "bronze", "my-marts"]),
        ([], ["flatfile", "bronze", "my-marts"]),
        (["--my-marts", "--bronze"], ["bronze", "my-marts"]),
        (["--layer", "bronze", "--config", str(sales.path)], ["bronze"]),
        (["--module=flatfile_sales"], ["flatfile"]),
    ]:
        result = bollhav("run", *flags)
        assert (result.exit_code, runs(sales)) == (0, layers), result.output


def test_an_unknown_flag_lists_the_layers(sales):
    with pytest.raises(SettingsError, match=r"no layer 'bronce'.*Did you mean 'bronze'"):
        bollhav("run", "--bronce")


def test_a_layer_runs_on_tables_that_state_has_never_seen(sales, warehouse):
    sales.run("flatfile_sales")
    assert bollhav("run", "--bronze").exit_code == 0
    assert sales.rows("bronze_sales", "id") == [(1,), (2,)]


def test_a_failed_job_holds_back_only_its_readers(sales, warehouse):
    assert bollhav("run").exit_code == 0
    sales.job("bronze_sales", "return 1 / 0", reads="flatfile_sales")
    sales.job("bronze_other", COUNTING, reads="flatfile_sales")
    runs(sales)
    result = bollhav("run")
    assert (result.exit_code, runs(sales)) == (1, ["flatfile", "bronze"])
    assert "ZeroDivisionError" in result.output and "etl/0_bronze/sales_" in result.output
    assert bollhav("run", "--my-marts").exit_code == 1


def test_a_schema_suffix_keeps_inputs_and_outputs_apart(sales, warehouse):
    assert bollhav("run").exit_code == 0
    sales.write("data/sales.csv", "id,year_month\n7,202601\n")
    assert bollhav("run", "--models", ".", "--schema-suffix", "dev").exit_code == 0
    assert sales.rows("my-marts_sales", "id") == [(1,), (2,)]
    apart = sales.root / "outputs/tables/cxdw_dm_dev/my-marts_sales"
    assert pl.read_parquet(apart)["id"].to_list() == [7]


def test_now_picks_the_months(sales, warehouse):
    body = 'return input_tables["raw"].with_columns(told=pl.lit(str(self.year_months)))'
    sales.job("flatfile_sales", body, reads="sales.csv", incremental=True)
    for _ in range(2):
        assert bollhav("run", "--flatfile", "--now", "2026-01-31").exit_code == 0
    assert sales.rows("flatfile_sales", "id", "told") == [
        (1, "[202510, 202511, 202512, 202601]"),
        (2, "None"),
    ]


def test_with_no_database_state_is_kept_in_an_ignored_folder(sales):
    def run(*flags):
        env = {name: value for name, value in os.environ.items() if name != "BOLLHAV_DEFAULT"}
        command = [sys.executable, "-m", "airflow_bollhav.cli", "run", *flags]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)

    sales.job("bronze_sales", "return 1 / 0", reads="flatfile_sales")
    assert run().returncode == 1
    assert len(sales.table("flatfile_sales")) == 2
    assert "ZeroDivisionError" in run("--my-marts").stdout
    assert (sales.root / ".bollhav/.gitignore").read_text() == "*\n"
    assert not list(sales.root.glob(".bollhav/**/postmaster.pid"))


def test_test_needs_no_run_and_no_database_and_writes_nothing(sales, monkeypatch):
    monkeypatch.delenv("BOLLHAV_DEFAULT", raising=False)
    result = bollhav("test")
    assert result.exit_code == 0
    assert "2 passed, 0 failed" in result.output
    assert not {"outputs", ".bollhav"} & {path.name for path in sales.root.iterdir()}


def test_test_recomputes_and_fails_on_a_bad_result(sales):
    sales.run()
    sales.write("data/sales.csv", "id,year_month\n")
    assert bollhav("test", "--layer", "my-marts").exit_code == 0
    result = bollhav("test", "--module", "flatfile_sales", "--json")
    [found] = json.loads(result.stdout)
    assert (result.exit_code, found["model"], found["passed"]) == (1, "flatfile_sales", False)


def test_test_sees_what_a_job_writes_by_hand(sales):
    body = """
        self._create_table(input_tables["raw"])
        self._replace_table_partitions(pl.DataFrame({"id": [1], "year_month": [202607]}))
    """
    keys = {"unload": False, "partition_by": "year_month", "tests": [{"unique": "id"}]}
    sales.job("flatfile_sales", body, reads="sales.csv", **keys)
    result = bollhav("test", "--layer", "flatfile")
    assert result.exit_code == 1 and "FAIL unique(id)" in result.output
    assert not (sales.root / "outputs").exists()


def test_a_job_that_raises_fails_its_tests_and_hides_no_other(sales):
    sales.job("my-marts_sales", "return 1 / 0", tests=["row_count"])
    result = bollhav("test")
    assert result.exit_code == 1
    assert "ZeroDivisionError" in result.stdout and "1 passed, 1 failed" in result.stdout
