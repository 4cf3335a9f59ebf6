import pytest
from psycopg.conninfo import make_conninfo

from airflow_bollhav.core.references import quoted
from tests.support.warehouse import new_database
from tests.targets.postgres.driver import Driver


@pytest.fixture(scope="session")
def shared_database(server_dsn):
    with new_database(server_dsn) as database:
        yield database


@pytest.fixture
def db(shared_database):
    """An empty database. Emptying one is many times quicker than creating one."""
    yield shared_database
    with shared_database.connect() as conn:
        ours = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_|public$)'"
        for (schema,) in conn.execute(ours).fetchall():
            conn.execute(f"DROP SCHEMA {quoted(schema)} CASCADE")


@pytest.fixture
def drive(db):
    """Opens a prepared storage for a model, on a session in a zone that no model has."""
    drivers = []

    def open_storage(model, *, prepare=True, **settings):
        settings = {"options": "-c TimeZone=Pacific/Chatham"} | settings
        drivers.append(Driver(make_conninfo(db.dsn, **settings), model))
        return drivers[-1].prepare() if prepare else drivers[-1]

    yield open_storage
    for driver in drivers:
        driver.conn.close()
