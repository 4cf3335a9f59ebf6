"""Questions that share a round trip, or an answer, must get the right one."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC

import psycopg
import pytest

from airflow_bollhav.state import locks
from airflow_bollhav.state.connection import SqlConnection
from tests.support.models import batched, on, timeless
from tests.support.running import run, statuses

COUNT = "SELECT count(*) FROM seen"


@pytest.fixture
def database(warehouse):
    warehouse.execute("CREATE TABLE seen (n int)")
    with warehouse.connect() as conn:
        yield SqlConnection(conn, UTC)


@pytest.fixture
def messages(monkeypatch):
    sent, execute = [], psycopg.Cursor.execute

    def noting(cursor, query, *args, **keywords):
        sent.append(query)
        return execute(cursor, query, *args, **keywords)

    monkeypatch.setattr(psycopg.Cursor, "execute", noting)
    return sent


def test_each_question_in_one_message_gets_its_own_rows(database, messages):
    first, no_rows = database.ask("SELECT 1"), database.look("SELECT FROM seen")
    database.later("SELECT 'unasked'; INSERT INTO seen VALUES (7)")
    changed = database.ask("UPDATE seen SET n = n + 1 RETURNING n")
    both = database.look("SELECT n FROM seen UNION ALL SELECT 9")
    assert database.value("SELECT 'unasked'; SELECT 'last'") == "last"
    assert [first(), no_rows(), changed(), both()] == [[(1,)], [], [(8,)], [(8,), (9,)]]
    assert len(messages) == 1


@pytest.mark.parametrize(
    "event",
    [
        lambda database: locks.take(database, "key"),
        lambda database: locks.take(database, "key", wait=False),
        lambda database: database.execute("SELECT 1"),
        lambda database: database.conn,
        SqlConnection.commit,
        SqlConnection.rollback,
    ],
)
def test_an_answer_is_remembered_until_anything_else_happens(warehouse, database, event):
    with database.transaction(), database.remembering():
        assert database.read(COUNT) == [(0,)]
        warehouse.execute("INSERT INTO seen VALUES (1)")
        assert database.read(COUNT) == [(0,)]
        event(database)
        assert database.read(COUNT) == [(1,)]


def test_nothing_is_remembered_unasked_or_after_an_error(warehouse, database):
    with database.remembering():
        database.expect("SELECT 1 / count(*) FROM seen")
        with pytest.raises(psycopg.errors.DivisionByZero):
            database.read(COUNT)
        assert database.read(COUNT) == [(0,)]
    warehouse.execute("INSERT INTO seen VALUES (1)")
    assert database.read(COUNT) == [(1,)]


def test_a_small_model_takes_few_round_trips(warehouse, messages):
    def model(name, **more):
        return timeless(name, {"columns": []}, read=None, query="SELECT 1 AS n", **more)

    run(model("first"))
    reader = model("reader", upstream=on("first", "whole"))
    for most in (35, 20):
        messages.clear()
        run(reader)
        assert len(messages) <= most
    assert warehouse.count("raw.reader") == 1


def test_runs_that_start_together_make_each_state_table_once(warehouse):
    run(batched("first"), now="2024-01-02")
    models = [batched(f"m{n % 3}") for n in range(9)]
    with ThreadPoolExecutor(len(models)) as pool:
        list(pool.map(lambda model: run(model, now="2024-01-03"), models))
    for model in models[:3]:
        assert statuses(warehouse, model) == ["applied"] * 2
        assert warehouse.count(model.name) == 2
