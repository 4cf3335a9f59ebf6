"""One writer at a time: who may have the file, and when."""

import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from types import SimpleNamespace

import duckdb
import pyarrow as pa
import pytest

from airflow_bollhav.conformance.queries import selecting
from airflow_bollhav.conformance.site import day, giving
from airflow_bollhav.core.declaration import evolve
from airflow_bollhav.engine.runner import run_models
from airflow_bollhav.errors import ConnectError, DefinitionError, QueryError
from airflow_bollhav.state.ledger import Ledger
from airflow_bollhav.targets.duckdb import connect, spool
from airflow_bollhav.targets.duckdb import file as files


@contextmanager
def held_by_a_program(file, read_only=False):
    code = f"import duckdb; c = duckdb.connect({str(file)!r}, {read_only}); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", code], **pipes) as program:
        program.stdout.readline()
        yield program
        program.kill()


def test_a_file_that_a_program_holds_gets_a_wait_and_then_an_error(site, file, monkeypatch):
    site.run(model := site.daily(giving("a")), days=1)
    with held_by_a_program(file, read_only=True) as program:
        assert site.values(model) == ["a"]
        with monkeypatch.context() as patch:
            patch.setattr(files, "PATIENCE", 0.2)
            with pytest.raises(
                ConnectError, match=rf"waited 0.2 seconds.*shop.duckdb.*{program.pid}"
            ):
                site.run(model)
            patch.setattr(
                files, "time", SimpleNamespace(monotonic=time.monotonic, sleep=pytest.fail)
            )
            with pytest.raises(ConnectError, match="holds open"):  # The next does not wait anew.
                site.run(site.timeless(giving("a")))
        threading.Timer(0.3, program.kill).start()
        site.run(model)
    assert site.values(model) == ["a", "a"]


def test_the_file_is_free_while_state_commits(site, file, monkeypatch):
    add, seen = Ledger.add, []

    def look(model):
        with connect(model) as conn:
            return conn.sql(f"SELECT count(*) FROM {site.schema}.events").fetchall()[0][0]

    def add_once_another_has_looked(*arguments):
        with ThreadPoolExecutor() as pool:
            seen.append(pool.submit(look, model).result(timeout=60))
        add(*arguments)

    monkeypatch.setattr(Ledger, "add", add_once_another_has_looked)
    site.run(model := site.daily(giving("a")))
    assert seen == [1, 2]


def test_readers_of_the_same_file_run_side_by_side(site, file):
    site.run(events := site.daily(giving(1, 2)), days=1)
    select = f"SELECT value FROM {site.schema}.events"

    def streaming():
        with duckdb.connect(file, read_only=True) as conn:
            yield from pa.RecordBatchReader.from_stream(conn.sql(select))

    def in_turn():
        with connect(events) as conn:
            return conn.sql(select).to_arrow_table()

    readers = [streaming, in_turn, lambda: duckdb.connect(file, read_only=True).sql(select)]
    models = [site.timeless(read, f"copy_{n}") for n, read in enumerate(readers)]
    results = run_models(models, connections=site.connections, jobs=3)
    assert [(each.error, each.ok) for each in results] == [(None, True)] * 3
    assert [site.values(each) for each in models] == [[1, 2]] * 3


def test_rows_beyond_memory_wait_on_disk_and_leave_nothing(site, file, monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 20)
    parts = [pa.table({"value": [n, n]}) for n in (1, 2)] + [pa.table({"value": [3], "x": ["y"]})]
    site.run(model := site.timeless(lambda: iter(parts)))
    assert site.values(model) == [1, 1, 2, 2, 3]
    assert sorted(each.name for each in file.parent.iterdir()) == [file.name, f"{file.name}.lock"]


def test_reruns_leave_one_receipt_for_each_interval(site, sql):
    for _ in range(3):
        site.run(site.daily(giving("a")), site.timeless(giving("b")), since=day(1), until=day(3))
    assert sql("SELECT count(*) FROM z_bollhav.receipts") == [(3,)]


def test_a_relative_location_starts_at_the_declaring_file(site, tmp_path):
    model = site.timeless(giving("a"), location="../data/my.duckdb")
    model = evolve(model, _declared_at=f"{tmp_path}/models/things.py:3")
    assert site.rows(model) == []
    assert not (tmp_path / "data").exists()
    site.run(model)
    assert (tmp_path / "data/my.duckdb").is_file()


def test_a_deleted_file_is_loaded_again_and_a_moved_one_is_not(site, file):
    site.run(model := site.daily(giving("a")))
    file.unlink()
    assert len(site.run(model)) == 2
    moved = file.rename(file.with_name("moved.duckdb"))
    assert site.run(site.daily(giving("a"), location=str(moved))) == []


def test_a_location_that_cannot_work_is_explained(site, tmp_path):
    (tmp_path / "notes.duckdb").write_text("Not a database. " * 1000)
    for location, error, message in [
        ("s3://bucket/shop.duckdb", DefinitionError, "needs a file on this machine"),
        (None, DefinitionError, "needs a file on this machine"),
        (str(tmp_path), ConnectError, "it is a folder"),
        (f"{tmp_path}/notes.duckdb", ConnectError, "not a valid DuckDB"),
        (f"{tmp_path}/{site.schema}.duckdb", DefinitionError, "rename the schema or the file"),
    ]:
        with pytest.raises(error, match=message):
            site.run(site.timeless(giving("a"), location=location))


def test_no_extension_is_fetched_and_no_python_variable_is_a_table(site):
    query = "SELECT current_setting('autoinstall_known_extensions') AS value"
    site.run(model := site.timeless(model=selecting(site, query)))
    assert site.values(model) == [False]
    with pytest.raises(QueryError, match=r"DuckDB says: .*name statement does not exist"):
        site.run(site.timeless(model=selecting(site, "FROM statement")))


def test_nothing_is_fetched_for_a_query_or_another_kind_of_file(site, tmp_path, monkeypatch):
    """DuckDB is given an empty folder to fetch from, which its error names if it tries."""
    opening, source = duckdb.connect, str(tmp_path / "repository")
    local = dict.fromkeys(
        ("autoinstall_extension_repository", "custom_extension_repository"), source
    )
    local["extension_directory"] = str(tmp_path / "extensions")
    monkeypatch.setattr(
        duckdb, "connect", lambda *a, config=(), **k: opening(*a, config=local | dict(config), **k)
    )
    query = "SELECT stem('cats', 'porter') AS value"
    with pytest.raises(duckdb.Error, match=source):
        duckdb.connect().execute(query)
    with pytest.raises(QueryError, match="Run INSTALL fts in DuckDB") as refused:
        site.run(site.timeless(model=selecting(site, query)))
    assert source not in str(refused.value.__context__)

    with closing(sqlite3.connect(tmp_path / "app.db")) as app:
        app.execute("CREATE TABLE t (a)")
    (tmp_path / "rows.csv").write_text("a\n1\n")
    for name in ("app.db", "rows.csv"):
        with pytest.raises(ConnectError, match="another kind of file") as refused:
            site.run(site.timeless(giving("a"), location=str(tmp_path / name)))
        assert source not in str(refused.value.__context__)


def test_planning_opens_the_file_once_to_look_and_once_to_prepare(site, monkeypatch):
    site.run(model := site.daily(giving("a")), days=1)
    openings, open_file = [], files.DuckFile.open

    def noting(self, *, writes):
        openings.append(writes)
        return open_file(self, writes=writes)

    monkeypatch.setattr(files.DuckFile, "open", noting)
    site.run(model, days=1)
    assert openings == [False, True]
