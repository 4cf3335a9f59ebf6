"""Generated and scaffolded DAG files, found and imported as Airflow does it."""

import shutil
from pathlib import Path

import pytest

from tests.generators.support import AWKWARD, job, write_project


def parse(folder):
    from airflow.dag_processing.dagbag import DagBag

    bag = DagBag(folder)
    assert bag.import_errors == {}
    return bag


def test_each_layer_gets_a_dag_that_follows_the_one_below(tmp_path, bollhav):
    gold = [job("c", "gold_b"), job("b", "bronze_assets", description=AWKWARD)]
    write_project(tmp_path / "shop", bronze=[job("assets", "numbers.csv")], gold=gold, empty=[])
    bollhav("generate", "all", "--config", "shop")
    deployed = (tmp_path / "shop").rename(tmp_path / "deployed")

    bag = parse(deployed)
    assert sorted(bag.dags) == ["datamart_bronze", "datamart_gold"]
    looked_at = {Path(stat.file).parent.name for stat in bag.dagbag_stats}
    assert looked_at <= {"dags", "schema"}
    dag = bag.dags["datamart_gold"]
    assert "cxdw_dm__gold_c.setup" in dag.get_task("cxdw_dm__gold_b.publish").downstream_task_ids
    assert "cxdw_dm.bronze_assets" in repr(dag.timetable)


def test_copied_dag_files_find_their_project_and_each_report_its_problems(tmp_path, bollhav):
    layers = {"bronze": [job("a")], "gold": [job("b")]}
    write_project(tmp_path, **layers)
    bollhav("generate", "airflow")
    copies = shutil.copytree("outputs/airflow/dags", tmp_path / "elsewhere")
    write_project(tmp_path, **layers, silver=[job("c", module="missing")])
    assert sorted(parse(copies).dags) == [
        f"datamart_{layer}{end}" for layer in layers for end in ("", "_problems")
    ]


@pytest.mark.parametrize(
    ("preset", "folder", "groups"),
    [
        ("diamond", ".", "bronze diamond flatfile gold ml silver"),
        ("models", "dags", "ingest marts"),
    ],
)
def test_a_scaffolds_dag_folder_holds_one_dag_file(scaffold, bollhav, preset, folder, groups):
    root = scaffold(preset)
    bollhav("generate", "all")
    bag = parse(root / folder)
    assert sorted(bag.dags) == [f"shop_{group}" for group in groups.split()]
    assert len(bag.dagbag_stats) == 1
    generated = parse(root / "outputs/airflow/dags")
    assert sorted(generated.dags) == [f"datamart_{group}" for group in groups.split()]
