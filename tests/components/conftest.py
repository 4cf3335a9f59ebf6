import runpy
import threading
from pathlib import Path

import pytest

import airflow_bollhav.components as il
from airflow_bollhav.components import masking
from airflow_bollhav.components.credentials import vault

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "components"


@pytest.fixture(autouse=True)
def as_in_a_new_process(monkeypatch):
    il.MemoryDestination.clear()
    monkeypatch.setattr(vault, "_vaults", {})
    monkeypatch.setattr(masking, "_known", {})


@pytest.fixture
def api():
    """The example's API and token endpoint, on a free loopback port."""
    with runpy.run_path(str(EXAMPLE / "demo_api.py"))["DemoApi"](port=0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
