"""What a user installs works away from the checkout.

Each environment gets its own copy of this package, and borrows the dependencies from ours.
"""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--quiet"]
MODEL = """
from datetime import UTC, datetime

from airflow_bollhav.model import Batch, Contract, Model, State, Target

days = Model(
    Target("days", "raw"),
    Contract(datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 4, tzinfo=UTC)),
    Batch(),
    state=State(),
    read=lambda interval: [{"day": interval.since.day}],
)
"""


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(*UV, "build", "--wheel", "--out-dir", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "airflow_bollhav", folder / "airflow_bollhav")
    for file in filter(Path.is_file, ROOT.iterdir()):
        if file.name != ".git":
            shutil.copy(file, folder)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "All"]):
        run(*git, *step, cwd=folder)
    return f"git+{folder.as_uri()}"


def install(requirement, folder):
    venv.create(folder / "env", symlinks=True)
    python = folder / "env" / "bin" / "python"
    run(*UV, "pip", "install", "--python", python, "--no-deps", requirement, cwd=folder)
    [site] = folder.glob("env/lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "airflow_bollhav" not in entry.name and not (site / entry.name).exists():
            (site / entry.name).symlink_to(entry)
    home = run(python, "-c", "import airflow_bollhav; print(airflow_bollhav.__file__)", cwd=folder)
    assert home.startswith(str(site))
    return python


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_an_install_runs_a_models_folder(source, request, tmp_path, warehouse):
    python = install(request.getfixturevalue(source), tmp_path)
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "days.py").write_text(MODEL)
    run(python.with_name("bollhav"), "run", "--models", "models", cwd=tmp_path)
    assert warehouse.column("SELECT day FROM raw.days ORDER BY day") == [1, 2, 3]


def test_airflow_lists_the_provider(wheel, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__LOGGING__LOGGING_LEVEL", "ERROR")
    python = install(wheel, tmp_path)
    listed = run(python, "-m", "airflow", "providers", "list", "--output", "json", cwd=tmp_path)
    assert "airflow-bollhav" in [provider["package_name"] for provider in json.loads(listed)]


def test_the_wheel_holds_every_file_of_the_package(wheel):
    ours = {
        str(file.relative_to(ROOT))
        for file in (ROOT / "airflow_bollhav").rglob("*")
        if file.is_file() and "__pycache__" not in file.parts and file.name != ".DS_Store"
    }
    with ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == ours
