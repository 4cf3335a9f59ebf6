import os

import pytest
from hypothesis import settings

from tests.support.warehouse import new_database

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server_dsn():
    return os.environ["BOLLHAV_TEST_DSN"]


@pytest.fixture
def warehouse(server_dsn, monkeypatch):
    """An empty database, which the default connection and WAREHOUSE both name."""
    with new_database(server_dsn) as database:
        monkeypatch.setenv("BOLLHAV_DEFAULT", database.dsn)
        monkeypatch.setenv("WAREHOUSE", database.dsn)
        yield database


@pytest.fixture
def state_database(server_dsn, monkeypatch):
    """A second empty database, which STATE names."""
    with new_database(server_dsn) as database:
        monkeypatch.setenv("STATE", database.dsn)
        yield database
