import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.files import write_models

CHAIN = "a = batched(tags={'first'})\nb = batched('b', upstream=on('a'))\n"


@pytest.fixture
def bollhav(tmp_path):
    def call(command, *flags, **files):
        folder = write_models(tmp_path / "models", **files)
        return subprocess.run(
            [sys.executable, "-m", "airflow_bollhav.cli", command, "--models", folder, *flags],
            cwd=Path(__file__).parents[2],
            capture_output=True,
            text=True,
        )

    return call


def test_run_loads_the_chosen_models_and_window(warehouse, bollhav):
    done = bollhav(
        "run", "--tags", "[first]", "--since", "2024-01-02", "--now", "2024-01-04", m=CHAIN
    )
    assert (done.returncode, warehouse.count("raw.a")) == (0, 2)
    assert "raw.a: 2 applied, 2 rows" in done.stdout
    assert "raw.b" not in done.stdout


def test_run_reports_a_bad_day_and_what_it_holds_back(warehouse, bollhav):
    done = bollhav("run", "--now", "2024-01-04", m=CHAIN + "a.read.broken = {at('2024-01-02')}")
    assert (done.returncode, warehouse.count("raw.b")) == (1, 2)
    assert "raw.b 2024-01-02: blocked (hopeless): raw.a 2024-01-02 failed" in done.stdout


@pytest.mark.parametrize(
    ("flags", "message"), [(["--since", "01/02/2024"], "ambiguous"), (["--sinse", "x"], "--sinse")]
)
def test_run_refuses_a_bad_flag_before_any_write(warehouse, bollhav, flags, message):
    done = bollhav("run", *flags, m=CHAIN)
    assert (done.returncode, warehouse.value("SELECT to_regnamespace('z_bollhav')")) == (2, None)
    assert message in done.stderr


def test_validate_fails_with_file_and_line(bollhav):
    assert bollhav("validate", m=CHAIN).stdout == "No problems in 2 models.\n"
    done = bollhav("validate", bad="def (")
    assert done.returncode == 1
    assert "bad.py:3: SyntaxError" in done.stdout
