"""Layer scripts, job scripts and the notebook, each run as a user would."""

import json
import os
import runpy
import shutil
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from tests.generators.support import AWKWARD, execute, job, python, rows, write, write_project

FIRST = '''\
"""A docstring before a future import."""
from __future__ import annotations; import dataclasses
from pathlib import Path

from polars import *

from macros.words import SHOUT
from .sibling import FACTOR

NOTE = """two
  lines"""
HERE = Path(__file__).name


@dataclasses.dataclass
class Unused:
    value: NotDefinedAnywhere


def helper():
    return FACTOR


def process_data(self, input_tables):
    return input_tables["rows"].select(n=sum("n") * helper(), note=lit(NOTE + SHOUT + HERE))


if __name__ == "__main__":
    raise SystemExit("only for debugging")
'''
SECOND = """\
def helper():
    return sum([1, 2])


def process_data(self, input_tables):
    rows = input_tables["rows"]
    return rows.with_columns(rows["n"] + helper())
"""
RESULT = [(63, "two\n  lines!first.py")]


@pytest.fixture
def root(tmp_path, bollhav):
    """Its layer is named after a module of Python's, and lists its jobs in the wrong order."""
    root = tmp_path / 'it\'s a "project"'
    jobs = [
        job("b", "statistics_a", module="second", tests=[{"row_count": {"min": 2}}]),
        job("a", "numbers.csv", module="first", description=AWKWARD),
    ]
    write_project(root, statistics=jobs, empty=[])
    files = {"etl/first.py": FIRST, "etl/second.py": SECOND, "etl/sibling.py": "FACTOR = 10"}
    write(root, files | {"macros/words.py": "SHOUT = '!'"})
    bollhav("generate", "all", "--config", root / "configs/etl_config.yaml")
    return root


def test_a_layer_script_runs_each_job_as_its_own_module_would(root):
    script = root / "outputs/layers/statistics.py"
    done = python(script)
    assert rows(root, "statistics_b").rows() == RESULT
    assert "row_count" in done.stdout
    assert os.access(script, os.X_OK)
    assert [path.name for path in script.parent.glob("*.py")] == ["statistics.py"]


def test_a_job_script_runs_its_own_code_with_no_other_engine_after_the_project_moved(root):
    root = root.rename(root.with_name("moved"))
    script = root / "outputs/airflow/code/statistics_a.py"
    edited = script.read_text().replace("return FACTOR", "return 100")
    script.write_text(edited + "assert 'pyspark' not in sys.modules\n")
    python(script)
    assert rows(root, "statistics_a")["n"].to_list() == [600]


def test_a_script_stops_when_an_enforced_test_fails(tmp_path, bollhav):
    jobs = [job("a", "numbers.csv", tests=[{"row_count": {"max": 2}}])]
    write_project(tmp_path, {"enforce_tests": True}, bronze=jobs)
    bollhav("generate", "layers")
    script = shutil.copy("outputs/layers/bronze.py", tmp_path / "data")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.returncode == 1
    assert "row_count" in done.stderr
    assert not list(tmp_path.glob("outputs/tables/bronze_a/*.parquet"))


def test_importing_a_script_runs_no_job(tmp_path, bollhav):
    write_project(tmp_path, bronze=[job("a", "numbers.csv")])
    bollhav("generate", "layers")
    assert "process_data" in runpy.run_path("outputs/layers/bronze.py")
    assert not (tmp_path / "outputs/tables").exists()


def test_the_notebook_executes(root):
    execute(root / "outputs/notebook/etl_jobs_notebook.ipynb")
    assert rows(root, "statistics_b").rows() == RESULT


def test_a_description_stays_text_in_the_notebook(root, page):
    cells = json.loads((root / "outputs/notebook/etl_jobs_notebook.ipynb").read_text())["cells"]
    [heading] = (cell for cell in cells if cell["source"][0].startswith("## `statistics_a`"))
    page.set_content(MarkdownIt().render("".join(heading["source"])))
    assert page.locator("p").inner_text() == AWKWARD.replace("\n", " ")


def test_a_job_that_is_not_python_is_named_and_nothing_is_written(tmp_path, bollhav):
    write_project(tmp_path, bronze=[job("a", "numbers.csv")])
    write(tmp_path, {"etl/pass_on.py": "import os\ndef process_data(:\n"})
    assert "pass_on.py:2: This is not valid Python" in bollhav("generate", "all", code=2).err
    assert not (tmp_path / "outputs").exists()


def test_the_files_of_a_removed_job_go_and_a_users_copy_stays(tmp_path, bollhav):
    write_project(tmp_path, bronze=[job("a", "numbers.csv")], gold=[job("b", "bronze_a")])
    bollhav("generate", "all")
    shutil.copy("outputs/layers/gold.py", "outputs/layers/my_gold.py")
    write_project(tmp_path, bronze=[job("a", "numbers.csv")])
    bollhav("generate", "all")
    assert [path.name for path in tmp_path.glob("outputs/**/*gold*")] == ["my_gold.py"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["documentaton"], "Did you mean 'documentation'?"),
        (["notebook"], "notebook is made from YAML jobs"),
        (["all", "--config", "a", "--models", "b"], "Give one of them"),
        (["all", "--models", "nowhere"], "There is no folder"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(scaffold, bollhav, arguments, message):
    root = scaffold("models")
    assert message in bollhav("generate", *arguments, code=2).err
    assert not (root / "outputs").exists()
