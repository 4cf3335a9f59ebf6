import errno
import json
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from airflow_bollhav.layers.config import load_config
from airflow_bollhav.layers.spark_session import read_profile


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def config_of(root):
    return load_config(root / "configs/etl_config.yaml")


@pytest.mark.parametrize(
    ("preset", "engine", "layers", "extra"),
    [
        ("minimal", "pandas", "flatfile bronze", "etl/0_bronze/bronze_example.py"),
        ("medallion", "spark", "flatfile bronze silver gold", "configs/spark/local.toml"),
        ("diamond", "spark", "flatfile bronze silver gold diamond ml", "models/train_example.py"),
        ("pandas", "pandas", "flatfile bronze silver gold", "notebooks/explore.ipynb"),
        (" Polars", "polars", "flatfile bronze silver gold", "notebooks/explore.ipynb"),
    ],
)
def test_a_preset_has_a_tested_job_in_each_layer(scaffold, preset, engine, layers, extra):
    root = scaffold(preset)
    jobs = config_of(root).jobs.values()
    assert [job.layer for job in jobs] == layers.split()
    assert all(job.engine == engine and job.tests for job in jobs)
    assert config_of(root).settings.enforce_tests
    assert (root / extra).is_file()
    assert (root / "configs/spark").exists() == (engine == "spark")
    schema = json.loads((root / "configs/etl_config.schema.json").read_text())
    jsonschema.validate(YAML(typ="safe").load(root / "configs/etl_config.yaml"), schema)


def test_a_folder_that_is_not_empty_is_refused_before_any_question(bollhav, tmp_path):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/.env").write_text("mine")
    result = bollhav("init", "shop", code=2)
    assert "is not empty: it holds .env" in result.err
    assert result.out == ""
    assert listing(tmp_path) == ["shop", "shop/.env"]


def test_a_file_in_the_way_is_refused(bollhav, tmp_path):
    (tmp_path / "shop").write_text("mine")
    assert "Not a directory" in bollhav("init", "shop/a", "--preset", "polars", code=2).err
    assert listing(tmp_path) == ["shop"]


def test_the_working_directory_is_filled_in_place(bollhav):
    result = bollhav("init", ".", "--preset", "polars")
    assert Path("configs/etl_config.yaml").is_file()
    assert "cd " not in result.out


@pytest.mark.parametrize(
    ("name", "schema"),
    [("My Café: #1", "my_cafe_1"), ("2025", "project_2025"), ("店", "project"), ("null", "null")],
)
def test_any_name_gives_a_usable_schema(bollhav, tmp_path, name, schema):
    bollhav("init", name, "--path", "a/b", "--preset", "minimal")
    assert config_of(tmp_path / "a/b").settings.schema_name == schema


@pytest.mark.parametrize(("step", "folder"), [("write_text", "new/shop"), ("rename", ".")])
def test_a_full_disk_leaves_nothing(bollhav, tmp_path, monkeypatch, step, folder):
    real, calls = getattr(Path, step), []

    def failing(*arguments, **keywords):
        calls.append(arguments)
        if len(calls) == 4:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments, **keywords)

    monkeypatch.setattr(Path, step, failing)
    assert "No space left" in bollhav("init", folder, "--preset", "polars", code=2).err
    assert listing(tmp_path) == []


def test_a_misspelt_preset_gets_a_suggestion(bollhav, tmp_path):
    assert "'medallion'?" in bollhav("init", "shop", "--preset", "medalion", code=2).err
    assert listing(tmp_path) == []


def test_the_wizard_with_no_input_points_at_presets(bollhav, tmp_path):
    assert "--preset" in bollhav("init", "shop", typed="flat\n", code=2).err
    assert listing(tmp_path) == []


def test_enter_takes_the_wizards_defaults(scaffold):
    config = config_of(scaffold(answers=[""] * 4))
    assert list(config.layers) == ["flatfile", "bronze", "silver", "gold"]
    assert {job.engine for job in config.jobs.values()} == {"polars"}


def test_the_wizard_offers_plain_models(scaffold):
    assert (scaffold(answers=["models"]) / "dags/models/orders.py").is_file()


def test_the_wizard_asks_again_until_an_answer_fits(scaffold):
    layers = ["custom", "raw, configs", "a, a", "../x", "Flatfile -> Raw -> data-marts"]
    root = scaffold(answers=["9", *layers, "p", "1", "EMR", "databricks", "maybe", "Y"])
    assert list(config_of(root).layers) == ["flatfile", "raw", "data-marts", "ml"]
    assert read_profile("emr", root).target == "emr"
    assert config_of(root).settings.spark_profile == "local"


def test_the_databricks_bundle_runs_the_generated_scripts_in_order(scaffold, bollhav):
    root = scaffold(answers=["flat", "pyspark", "databricks", "databricks-jobs", "no"])
    bollhav("generate", "layers")
    bundle = YAML(typ="safe").load(root / "databricks.yml")
    first, second = bundle["resources"]["jobs"]["shop"]["tasks"]
    assert second["depends_on"] == [{"task_key": first["task_key"]}]
    assert all((root / t["spark_python_task"]["python_file"]).is_file() for t in (first, second))
