"""A database's own defaults change no result."""

import pytest
from psycopg.conninfo import conninfo_to_dict

from airflow_bollhav.testing import freshness
from tests.support.models import batched, on
from tests.support.running import run
from tests.support.warehouse import new_database


def loads_once_and_reruns(warehouse, text):
    models = [
        batched(description=text),
        batched(
            "b",
            read=None,
            upstream=on("a"),
            query="SELECT * FROM raw.a WHERE at >= {{ since }} AND at < {{ until }}",
            checks=[freshness("at", max_age_days=1)],
        ),
    ]
    assert len(run(*models, now="2024-01-03")) == 4
    assert len(run(models[0], since="2024-01-02", now="2024-01-03")) == 1
    assert len(run(*models, now="2024-01-03")) == 1  # The day that is now stale.
    assert warehouse.count("raw.b") == 2


@pytest.mark.parametrize(
    "setting",
    [
        "DateStyle = German",
        "client_encoding = LATIN1",
        "standard_conforming_strings = off",
        "default_transaction_isolation = serializable",
        "search_path = ''",
    ],
)
def test_a_default_setting(warehouse, setting):
    warehouse.execute(f"ALTER DATABASE {conninfo_to_dict(warehouse.dsn)['dbname']} SET {setting}")
    loads_once_and_reruns(warehouse, "a\\b 'å' ☃ \0")


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_another_encoding(server_dsn, monkeypatch, encoding):
    with new_database(server_dsn, f"TEMPLATE template0 LOCALE 'C' ENCODING {encoding}") as database:
        monkeypatch.setenv("BOLLHAV_DEFAULT", database.dsn)
        loads_once_and_reruns(database, "a\\b 'å'")
