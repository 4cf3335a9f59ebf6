"""`bollhav sandbox`, as a user runs it."""

import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from airflow_bollhav.sandbox.client import Client, wait_for
from tests.sandbox.processes import alive
from tests.support.warehouse import Warehouse

COMMAND = [sys.executable, "-m", "airflow_bollhav.cli", "sandbox"]
DAG_FILE = """
from airflow_bollhav import build_dags

globals().update(build_dags("models"))
"""
MODELS = """
from airflow_bollhav.model import Model, Target

models = [
    Model(Target(name, dsn_env_var=variable), tags={"all"}, query="SELECT 1 AS n")
    for name, variable in [("unnamed", None), ("unset", "NOT_SET"), ("own", "ADDED_LATER")]
]
"""


@contextmanager
def sandbox_on(folder):
    env = {name: value for name, value in os.environ.items() if name != "BOLLHAV_DEFAULT"}
    # A shell that is set up for a real deployment must not leak into the sandbox.
    env["AIRFLOW__CORE__EXECUTOR"] = "no.such.Executor"
    with subprocess.Popen([*COMMAND, folder], env=env, stdout=subprocess.PIPE, text=True) as owner:
        try:
            yield owner, dict(owner.stdout.readline().strip().split(None, 1) for _ in range(4))
        finally:
            owner.terminate()


@pytest.mark.scheduler
def test_unset_connections_load_into_the_sandbox_and_sigkill_leaves_nothing(tmp_path, warehouse):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "tables.py").write_text(MODELS)
    (tmp_path / "dag.py").write_text(DAG_FILE)
    with sandbox_on(tmp_path) as (owner, printed):
        with Client(printed["Airflow"], *printed["Login"].split(" / ")) as api:
            api.connect("added_later", warehouse.dsn)
            wait_for(lambda: "bollhav_all" in [dag["dag_id"] for dag in api.dags()], "the DAG")
            api.unpause("bollhav_all")
            [run] = wait_for(api.runs, "a run")
            assert api.wait(run)["state"] == "success"
        tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1"
        assert Warehouse(printed["Warehouse"]).column(tables) == ["unnamed", "unset"]
        assert warehouse.column(tables) == ["own"]

        family = psutil.Process(owner.pid).children(recursive=True)
        owner.kill()
    wait_for(lambda: not any(map(alive, family)), "every process to end", timeout=60)
    assert not Path(printed["Logs"]).exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere is not a folder"),
        ([".", "--config", "parallelism=8"], "'parallelism=8' is not an option"),
        ([".", "--port", "TAKEN"], r"Cannot listen on port \d+"),
    ],
)
def test_a_bad_argument_is_refused_before_anything_starts(tmp_path, arguments, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        given = [word.replace("TAKEN", str(taken.getsockname()[1])) for word in arguments]
        done = subprocess.run([*COMMAND, *given], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert re.search(message, done.stderr)
