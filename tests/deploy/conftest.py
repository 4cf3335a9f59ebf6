import json
import shutil
import subprocess
from pathlib import Path

import pytest

from airflow_bollhav.sandbox.programs import fetch

COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yaml"


@pytest.fixture(scope="session")
def program():
    return lambda name: shutil.which(name) or fetch(name) / name


@pytest.fixture(scope="session")
def services(program):
    """The services as Compose itself validates and resolves them, which needs no engine."""
    command = [program("docker-compose"), "--file", COMPOSE_FILE, "config", "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]
