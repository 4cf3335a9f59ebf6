import pytest

CHECKED = """
from airflow_bollhav.testing import *
checks = [unique("n"), row_count(max=2), in_range("n", max=0, severity="warn")]
"""


def test_each_interval_is_checked_by_itself_on_its_stored_rows(bollhav, warehouse):
    bollhav.declare(CHECKED + "a = batched(read=Feed(rows=2), checks=checks)")
    bollhav("run")
    done = bollhav("test")
    assert (done.code, done.out.splitlines()[-1]) == (0, "6 passed, 0 failed, 3 warned")

    warehouse.execute("UPDATE raw.a SET n = 0 WHERE at >= '2024-01-03Z'")
    done = bollhav("test")
    assert done.code == 1
    assert "FAIL unique(n): in 1 of 3 intervals\n    2024-01-03: " in done.out
    earlier = bollhav("test", "--until", "2024-01-03", "--json")
    assert (earlier.code, {each["label"] for each in earlier.json}) == (
        0,
        {"2024-01-01", "2024-01-02"},
    )


def test_a_lake_table_and_a_timeless_one_are_checked_too(bollhav, tmp_path):
    lake = {"database": "PARQUET", "location": str(tmp_path / "lake")}
    models = f"a = batched(target={lake}, checks=checks[:2])\ndim = timeless(checks=checks[:1])"
    bollhav.declare(CHECKED + models)
    bollhav("run")
    done = bollhav("test", "--json")
    assert (done.code, [each["model"] for each in done.json]) == (0, ["raw.a"] * 6 + ["raw.dim"])


@pytest.mark.parametrize("model", ["batched", "timeless"])
def test_checks_with_no_rows_to_run_on_do_not_pass(bollhav, model):
    bollhav.declare(CHECKED + f"a = {model}(checks=checks)")
    done = bollhav("test")
    assert done.code == 1
    assert "Load it with `bollhav run`" in done.out


def test_in_a_project_of_layers_the_jobs_are_tested_and_status_finds_them(
    bollhav, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "configs").mkdir()
    (tmp_path / "configs/etl_config.yaml").write_text(LAYERS)
    (tmp_path / "etl/bronze").mkdir(parents=True)
    job = (
        "import polars\ndef process_data(self, tables):\n    return polars.DataFrame({'n': [1, 1]})"
    )
    (tmp_path / "etl/bronze/ones.py").write_text(job)
    done = bollhav("test", "--layer", "bronze", "--json")
    assert (done.code, [each["passed"] for each in done.json]) == (1, [False])
    assert [each["counts"]["pending"] for each in bollhav("status", "--json").json] == [1]


LAYERS = """
configs:
  output_bucket: outputs
layers:
  bronze: etl/bronze
bronze:
  - module: ones
    class_name: ETLBaseParquetPolars
    output_table_name: ones
    input_tables: {}
    tests:
      - unique: [n]
"""
