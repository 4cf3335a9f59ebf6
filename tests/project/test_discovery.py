import pytest

from airflow_bollhav.core.tag_expression import parse_tags
from airflow_bollhav.errors import SettingsError, TagExpressionError
from airflow_bollhav.project.discovery import load_project
from airflow_bollhav.project.selection import select
from tests.support.files import write_models


@pytest.fixture
def load(tmp_path):
    return lambda **files: load_project(write_models(tmp_path / "models", **files))


def names(project):
    return [model.target.name for model in project.models]


def test_models_and_lists_of_them_come_upstreams_first(load, tmp_path):
    write_models(tmp_path / "models" / "deep" / "er", z="z = batched('z')")
    project = load(
        a="both = [batched('a', upstream=on('b')), batched('b', upstream=[Source('raw.z')])]",
        off="off = batched('off', enabled=False)",
    )
    assert (names(project), project.problems) == (["z", "b", "a"], [])


def test_models_that_sources_do_not_order_come_by_name(load):
    project = load(m="m = [batched('z'), batched('a', upstream=on('z')), batched('b')]")
    assert names(project) == ["b", "z", "a"]


@pytest.mark.parametrize("line", ["from models.a import a", "from .a import a"])
def test_a_model_that_another_file_imports_is_one_model(load, line):
    project = load(a="a = batched()", b=f"{line}\nb = batched('b')")
    assert (names(project), project.problems) == (["a", "b"], [])


@pytest.mark.parametrize("folder", ["json", "pytest", "my-models", "v1.2"])
def test_a_folder_may_have_any_name(tmp_path, folder):
    files = {"a": "a = batched()", "b": "from .a import a", "c.d": "c = batched('c')"}
    project = load_project(write_models(tmp_path / folder, **files))
    assert (names(project), project.problems) == (["a", "c"], [])


def test_two_folders_of_one_name_stay_apart(tmp_path):
    for name in ("x", "y", "x"):
        folder = write_models(tmp_path / name / "models", a=f"a = batched('{name}')")
        assert names(load_project(folder)) == [name]


def test_two_models_with_one_name_are_an_error_that_names_both_files(load):
    project = load(one="a = batched()", two="a = batched()", other="b = batched('b')")
    assert names(project) == ["b"]
    assert "one.py:3" in str(project.problems[0])
    assert "two.py:3" in str(project.problems[0])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("x = 1\ndef (", "bad.py:4: SyntaxError"),
        ("import nowhere", "bad.py:3: ModuleNotFoundError"),
        ("raise SystemExit(3)", "bad.py:3: SystemExit"),
        ("m = timeless(batching=Batch())", "bad.py:3: raw.dim is TIMELESS but has batching."),
    ],
)
def test_a_broken_file_is_reported_with_its_line_and_hides_no_other(load, text, problem):
    project = load(bad=text, good="a = batched()")
    assert names(project) == ["a"]
    assert [problem in str(each) for each in project.problems] == [True]


def test_a_cycle_is_spelled_out(load):
    project = load(
        m="m = [batched('a', upstream=on('b')), batched('b', upstream=on('a')), batched('c')]"
    )
    assert names(project) == ["c"]
    assert "raw.a -> raw.b -> raw.a" in project.problems[0].message


@pytest.mark.parametrize(
    ("upstream", "contract", "cause"),
    [
        ("timeless('a')", "encapsulate", "timeless"),
        ("batched(state=None)", "whole", "records no state"),
        ("batched(chunk='@hourly')", "exact", "another grid"),
        ("batched(time={'flexibility': ChunkFlex()})", "exact", "flexible"),
        ("batched(begin='2024-02-01')", "encapsulate", "before raw.a does"),
    ],
)
def test_a_contract_that_can_never_hold_is_a_problem(load, upstream, contract, cause):
    project = load(m=f"a = {upstream}\nb = batched('b', upstream=on('a', '{contract}'))")
    assert names(project) == ["a"]
    assert cause in project.problems[0].message


def test_tags_that_match_nothing_name_the_nearest(load):
    with pytest.raises(TagExpressionError, match="Did you mean 'ingest'"):
        select(load(m="a = batched(tags={'ingest'})").models, parse_tags("[Ingets]"))


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(SettingsError, match="no folder"):
        load_project(tmp_path / "nowhere")


def test_one_line_that_makes_two_models_of_one_name_is_an_error(load):
    project = load(m="m = [batched(target={'dsn_env_var': place}) for place in ('EU', 'US')]")
    assert "also declared" in project.problems[0].message


def test_two_models_that_differ_only_in_their_reader_are_an_error(load):
    project = load(m="m = [batched(read=read) for read in (lambda: [], lambda: [{'n': 1}])]")
    assert names(project) == []
    assert "raw.a is also declared at this same line" in project.problems[0].message


BOTH_KINDS = """
    import airflow_bollhav.components as il
    a = batched(read=lambda: [])
    b = il.asset(key="b")(lambda: [])()
"""


@pytest.mark.parametrize("root", ["real", "link"])
def test_a_file_that_is_imported_under_two_names_declares_everything_once(
    tmp_path, monkeypatch, root
):
    folder = tmp_path / "real" / f"via_{root}" / "models"
    write_models(folder, a=BOTH_KINDS, c=f"from via_{root}.models.a import a, b")
    (tmp_path / "link").symlink_to("real")
    monkeypatch.syspath_prepend(tmp_path / root)
    project = load_project(tmp_path / root / f"via_{root}" / "models")
    assert (sorted(names(project)), project.problems) == (["a", "b"], [])


def test_a_model_that_a_module_outside_kept_from_an_earlier_reading_is_one_model(load, tmp_path):
    (tmp_path / "keeps_a_model.py").write_text("from models.a import a")
    for _ in range(3):
        project = load(a="a = batched()", b="from keeps_a_model import a")
        assert (names(project), project.problems) == (["a"], [])


def test_two_assets_that_differ_only_in_their_function_are_an_error(load):
    line = "both = [il.asset(key='a')(data)() for data in (lambda: [], lambda: {'n': 1})]"
    project = load(m=f"import airflow_bollhav.components as il\n{line}")
    assert names(project) == []
    assert "Two assets would both load a" in project.problems[0].message
