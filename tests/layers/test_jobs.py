"""What a job is given, and what becomes of what it returns."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from airflow_bollhav.errors import CheckFailedError, DataError, DefinitionError
from airflow_bollhav.layers.bases import ETLBaseParquetPolars
from airflow_bollhav.layers.config import load_config
from airflow_bollhav.layers.running import compute_job, run
from tests.layers.projects import PANDAS, POLARS
from tests.support.s3 import s3, s3_server  # noqa: F401

SALES = "year_month,amount\n202601,1\n202602,2\n"
ROWS = [(202601, 1), (202602, 2)]


@pytest.fixture
def sales(project):
    project.write("data/sales.csv", SALES)
    return project.job("flatfile_sales", reads="sales.csv", partition_by=["year_month"])


def rows(project, table):
    return project.rows(table, "year_month", "amount")


@pytest.mark.parametrize("base", [POLARS, PANDAS])
def test_a_job_reads_another_with_its_partition_column(sales, base):
    sales.job("bronze_sales", reads="flatfile_sales", base=base).run()
    assert rows(sales, "bronze_sales") == ROWS
    assert (sales.root / "outputs/tables/flatfile_sales/year_month=202601").is_dir()


def test_a_job_sees_the_documented_attributes(sales):
    names = (
        "layer output_table_name input_table_names partition_by incremental unload year_months "
        "table_exists incremental_column logging_string iceberg_table _write_table bucket "
        "dataset_path spark"
    )
    body = f"return pl.DataFrame({{name: [str(getattr(self, name))] for name in {names.split()}}})"
    sales.job("bronze_self", body, reads="flatfile_sales").run()
    tables = sales.root / "outputs/tables"
    assert sales.table("bronze_self").row(0) == (
        *("bronze", "self", "{'raw': 'flatfile_sales'}", "[]", "False", "True", "None", "False"),
        *(
            "year_month",
            "bronze self",
            "dev_catalog.cxdw_dm.bronze_self",
            "dev_catalog.bronze_self",
        ),
        *(str(tables), str(tables / "bronze_self"), "None"),
    )


def test_each_project_has_its_own_macros_and_files(project, tmp_path):
    for number, each in enumerate([project, type(project)(tmp_path / "other")]):
        each.write("macros/numbers.py", f"MINE = {number}")
        each.write("note.txt", f"{number}")
        body = """
            from macros.numbers import MINE
            return pl.DataFrame({"macro": [MINE], "file": [int(open("note.txt").read())]})
        """
        each.job("bronze_mine", body).run()
        assert each.rows("bronze_mine") == [(number, number)]


def test_inputs_may_be_patterns_paths_and_tables_of_other_tools(project, tmp_path):
    project.write("data/in/a.csv", "n\n1\n")
    project.write("data/in/b.csv", "n\n2\n")
    pl.DataFrame({"n": [3]}).write_parquet(tmp_path / "loose.parquet")
    pl.DataFrame({"n": [4]}).write_delta(project.root / "outputs/tables/theirs")
    pl.DataFrame({"n": [5]}).write_parquet(project.root / "data/folder/part.parquet", mkdir=True)
    project.write("data/odd.txt", "n\n6,5\n")
    reads = {
        "pattern": "in/*.csv",
        "absolute": str(tmp_path / "loose.parquet"),
        "delta": "theirs",
        "folder": "folder",
        "options": {"path": "odd.txt", "separator": ";", "decimal": ","},
    }
    body = 'return pl.concat(input_tables.values(), how="vertical_relaxed")'
    project.job("bronze_all", body, reads=reads).run()
    assert project.table("bronze_all")["n"].to_list() == [1, 2, 3, 4, 5, 6.5]


@pytest.mark.parametrize("base", [POLARS, PANDAS])
def test_a_file_on_disk_may_be_as_a_spreadsheet_saved_it(project, base):
    saved = "\ufeffSales\r\n\r\n" + SALES.replace(",", ";").replace("\n", "\r\n;\r\n")
    project.write("data/sales [1].csv", saved.encode())
    project.job("flatfile_sales", reads="sales [1].csv", base=base).run()
    assert rows(project, "flatfile_sales") == ROWS


def test_a_flatfile_table_in_its_older_place_and_form_is_still_read(sales):
    for month, amount in ROWS:
        part = sales.root / f"data/flatfile_sales/{month}/part-0.parquet"
        pl.DataFrame({"amount": [amount]}).write_parquet(part, mkdir=True)
    sales.job("bronze_sales", reads="flatfile_sales").run("bronze_sales")
    assert rows(sales, "bronze_sales") == ROWS


def test_files_and_tables_may_be_in_s3(project, s3):  # noqa: F811
    import boto3

    client = boto3.session.Session().client("s3", endpoint_url=os.environ["AWS_ENDPOINT_URL"])
    client.put_object(Bucket=s3[5:], Key="files/sales.csv", Body=SALES.replace(",", ";").encode())
    project.settings = {"output_bucket": f"{s3}/tables/", "flatfile_bucket": f"{s3}/files/"}
    project.job("flatfile_sales", reads="sales.csv", partition_by=["year_month"])
    project.job("bronze_sales", reads="flatfile_sales", base=PANDAS, table_format="delta")
    project.run()
    project.run()
    assert rows(project, "bronze_sales") == ROWS
    assert not (project.root / "outputs").exists()


@pytest.mark.parametrize(
    ("body", "reads", "error", "words"),
    [
        ("return None", "sale.csv", DataError, "not found at .*Did you mean 'sales.csv'"),
        ("return None", "flatfile_sale", DataError, "Did you mean 'flatfile_sales'"),
        ("return None", "flatfile_sales", DataError, "Run it first: bollhav run --flatfile"),
        ("return [1]", None, DataError, "gave a list to write"),
        ("pass\n\x08def process_data(tables): pass", None, DefinitionError, "Write `def process"),
        ("pass\n\x08del process_data", None, DefinitionError, "defines no process_data"),
        ("pass\n\x08import bolt_pipeliner", None, DefinitionError, "airflow_bollhav.layers.bases"),
    ],
)
def test_a_job_that_cannot_run_names_the_cause(sales, body, reads, error, words):
    sales.job("bronze_bad", body, reads=reads)
    [file] = sales.root.glob("etl/0_bronze/*.py")
    file.write_text(file.read_text().replace("    \x08", ""))
    with pytest.raises(error, match=words):
        sales.run("bronze_bad")


@pytest.mark.parametrize("result", ["None", "pl.DataFrame()", 'input_tables["raw"].clear()'])
def test_an_empty_result_leaves_the_table_and_says_so(sales, result, caplog):
    sales.run()
    sales.job("flatfile_sales", f"return {result}", reads="sales.csv", partition_by=["year_month"])
    sales.run()
    assert rows(sales, "flatfile_sales") == ROWS
    assert "flatfile sales" in caplog.text


def test_a_rerun_replaces_the_partitions_that_it_has(sales):
    sales.run()
    sales.write("data/sales.csv", "year_month,amount\n202602,20\n202603,30\n")
    sales.run()
    assert rows(sales, "flatfile_sales") == [(202601, 1), (202602, 20), (202603, 30)]


def test_a_changed_job_may_change_the_columns(sales):
    sales.run()
    body = 'return input_tables["raw"].select("year_month", total=pl.col("amount") / 2)'
    sales.job("flatfile_sales", body, reads="sales.csv", partition_by=["year_month"]).run()
    assert sorted(sales.table("flatfile_sales").columns) == ["total", "year_month"]
    assert sales.rows("flatfile_sales", "total") == [(0.5,), (1.0,)]


BY_HAND = """
    raw = input_tables["raw"]
    for month in self.year_months or raw["year_month"].unique():
        chunk = raw.filter(pl.col("year_month") == month)
        if not self.table_exists:
            self._create_table(chunk)
            self.table_exists = True
        else:
            self._replace_table_partitions(chunk)
    {ending}
"""


@pytest.mark.parametrize("partition_by", [["year_month"], []])
def test_a_job_may_write_month_by_month(sales, partition_by):
    keys = {"unload": False, "incremental": True, "partition_by": partition_by}
    body = BY_HAND.format(ending="return raw")
    sales.job("flatfile_sales", body, reads="sales.csv", **keys).run()
    assert rows(sales, "flatfile_sales") == ROWS
    sales.write("data/sales.csv", "year_month,amount\n202601,10\n202605,50\n202606,60\n")
    sales.run()
    assert rows(sales, "flatfile_sales") == [*ROWS, (202605, 50), (202606, 60)]


@pytest.mark.parametrize("table_format", ["parquet", "delta", "iceberg"])
def test_a_job_killed_after_it_wrote_leaves_the_old_table(sales, table_format):
    keys = {"reads": "sales.csv", "partition_by": ["year_month"], "table_format": table_format}
    sales.job("flatfile_sales", **keys).run()
    sales.write("data/sales.csv", "year_month,amount\n202601,10\n202603,30\n")
    sales.job(
        "flatfile_sales",
        BY_HAND.format(ending="import os; os.kill(os.getpid(), 9)"),
        unload=False,
        **keys,
    )
    code = "import sys; from airflow_bollhav.layers import config, running\n"
    code += (
        "loaded = config.load_config(sys.argv[1]); running.run_job(loaded, *loaded.jobs.values())"
    )
    assert subprocess.run([sys.executable, "-c", code, sales.path], check=False).returncode == -9
    assert rows(sales, "flatfile_sales") == ROWS
    sales.job("flatfile_sales", **keys).run()
    assert rows(sales, "flatfile_sales") == [(202601, 10), (202602, 2), (202603, 30)]


def test_tests_warn_unless_they_are_enforced(sales):
    keys = {"reads": "sales.csv", "tests": [{"unique": "year_month"}]}
    sales.job("flatfile_sales", **keys).run()
    sales.write("data/sales.csv", f"{SALES}202602,3\n")
    sales.settings["enforce_tests"] = True
    with pytest.raises(CheckFailedError, match=r"unique\(year_month\)"):
        sales.save().run()
    assert rows(sales, "flatfile_sales") == ROWS

    sales.settings.clear()
    [applied] = sales.save().run()
    assert [(each["passed"], each["count"]) for each in applied.checks] == [(False, 1)]
    assert len(rows(sales, "flatfile_sales")) == 3


def test_a_test_may_refer_to_another_job(sales):
    tests = [{"references": {"column": "amount", "to": "flatfile_sales"}}]
    body = 'return pl.DataFrame({"amount": [1, 7]})'
    sales.job("bronze_sales", body, reads="flatfile_sales", tests=tests)
    assert sales.run()[1].checks[0]["count"] == 1


def test_a_base_may_extend_a_built_in_one(sales):
    code = """
        import polars as pl
        from airflow_bollhav.layers.bases import ETLBaseParquetPolars

        class Audited(ETLBaseParquetPolars):
            def __init__(self, spark, layer, bucket, input_tables, output_table_name, **others):
                super().__init__(spark, layer, bucket, input_tables, output_table_name)

            def unload_data(self, df):
                super().unload_data(df.with_columns(by=pl.lit(self.logging_string)))
    """
    sales.write("mypkg/bases.py", code)
    sales.job(
        "bronze_sales",
        reads="flatfile_sales",
        base="mypkg.bases.Audited",
        tests=[{"not_null": "by"}],
    )
    sales.job("silver_sales", reads="bronze_sales")
    assert sales.run()[1].checks[0]["passed"]
    assert sales.rows("silver_sales", "by") == [("bronze sales",)] * 2


def test_a_base_needs_no_parent(sales):
    code = """
        class Own:
            def __init__(self, spark, layer, bucket, input_tables, output_table_name, partition_by,
                         unload, incremental, catalog, save_catalog, fixed_schema,
                         incremental_column):
                self.path = f"{bucket}/{layer}_{output_table_name}/part.parquet"
                self.told = [catalog, save_catalog, fixed_schema, incremental_column]
                self.told += input_tables.values()

            def run(self):
                self.process_data({}).write_parquet(self.path, mkdir=True)
    """
    sales.write("mypkg/bases.py", code)
    sales.settings["incremental_unit"] = 2
    body = 'return pl.DataFrame({"told": self.told})'
    sales.job("bronze_own", body, reads="x.y", base="mypkg.bases.Own", tests=["row_count"])
    sales.job("silver_own", reads="bronze_own")
    assert sales.run()[1].checks[0]["passed"]
    told = sales.table("silver_own")["told"].to_list()
    assert told == ["shared_catalog", "dev_catalog", "cxdw_dm", "year_month", "x.y"]


def test_a_second_base_inside_a_job_writes_its_own_table(sales):
    body = """
        side = type(self)(layer="bronze", bucket=self.bucket, output_table_name="side")
        side.unload_data(pl.DataFrame({"n": [1]}))
        return input_tables["raw"]
    """
    sales.job("bronze_sales", body, reads="flatfile_sales").run()
    assert rows(sales, "bronze_sales") == ROWS
    assert pl.read_parquet(sales.root / "outputs/tables/bronze_side").rows() == [(1,)]


def test_a_base_may_be_constructed_by_hand(sales):
    class Doubled(ETLBaseParquetPolars):
        def process_data(self, input_tables):
            return input_tables["raw"].with_columns(pl.col("amount") * 2)

    base = Doubled(
        layer="bronze",
        bucket=str(sales.root / "data"),
        input_tables={"raw": "sales.csv"},
        output_table_name="doubled",
    )
    base.run()
    assert base.incremental_column == "yearMonth"
    assert pl.read_parquet(Path(base.dataset_path) / "*.parquet")["amount"].to_list() == [2, 4]


def test_a_jobs_frames_are_freed_when_it_ends(sales, monkeypatch):
    frames = []
    monkeypatch.setattr(pl, "frames_seen", frames, raising=False)
    body = """
        import weakref
        result = input_tables["raw"].clone()
        pl.frames_seen += map(weakref.ref, [input_tables["raw"], result])
        return result
    """
    sales.job("bronze_sales", body, reads="flatfile_sales")
    gc.disable()  # It would come too late for the next job, which needs the memory.
    try:
        sales.run()
        assert [frame() is None for frame in frames] == [True, True]
    finally:
        gc.enable()


def test_files_that_spell_a_column_differently_or_leave_it_blank_are_one_table(project):
    project.write("data/sales_0.csv", "order_id,amount\n")
    project.write("data/sales_1.csv", "order_id,amount\n1,5\n")
    project.write("data/sales_2.csv", "AMOUNT,Order ID\n7,2\n")
    project.write("data/sales_3.csv", "order_id,Amount\n3,\n")
    project.job("flatfile_sales", reads="sales_*.csv").run()
    assert project.table("flatfile_sales").rows() == [(1, 5), (2, 7), (3, None)]


@pytest.mark.parametrize("base", [POLARS, PANDAS])
def test_a_job_that_misses_a_column_is_told_how_its_input_spells_it(project, base):
    project.write("data/sales.csv", "Order ID,amount\n1,5\n")
    project.job("flatfile_sales", 'input_tables["raw"]["order_id"]', reads="sales.csv", base=base)
    with pytest.raises(Exception, match="'raw' has the column 'Order ID', not 'order_id'"):
        project.run()


def test_python_runs_the_chosen_layers(project):
    project.job("bronze_a", 'return pl.DataFrame({"n": [1, 2]})').job("silver_b", reads="bronze_a")
    assert list(run(project.path, layers=["bronze"])) == ["bronze_a"]
    assert [applied.rows for applied in run(project.path).values()] == [2, 2]


@pytest.mark.parametrize(("by", "rows"), [(["k"], [(1, "a"), (2, "b")]), ([], [(2, "b")])])
def test_computing_a_job_that_writes_by_hand_gives_what_it_would_store(project, by, rows):
    body = """
        self._create_table(pl.DataFrame({"k": [1, 2], "v": "a"}))
        self._replace_table_partitions(pl.DataFrame({"k": [2], "v": "b"}))
    """
    project.job("bronze_a", body, unload=False, partition_by=by).run()
    config = load_config(project.path)
    computed = compute_job(config, config.jobs["bronze_a"])
    assert computed.rows() == project.rows("bronze_a", "k", "v") == rows
