import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import psycopg
import pytest

from airflow_bollhav.errors import ConnectError, SettingsError
from airflow_bollhav.sandbox import postgres as postgres_module
from airflow_bollhav.sandbox import programs
from airflow_bollhav.sandbox.client import wait_for
from airflow_bollhav.sandbox.loopback import HOST, free_port
from airflow_bollhav.sandbox.postgres import Postgres
from tests.sandbox.processes import alive
from tests.support.warehouse import Warehouse


@pytest.fixture(scope="module")
def server():
    with Postgres(settings={"work_mem": "7MB"}) as postgres:
        yield postgres


def test_it_takes_settings_and_listens_on_loopback_only(server):
    shown = Warehouse(server.dsn).value
    assert shown("SHOW work_mem") == "7MB"
    assert shown("SHOW listen_addresses") == "127.0.0.1"
    assert shown("SHOW unix_socket_directories") == ""
    assert shown("SELECT lower('ÅÄÖ')") == "åäö"


def test_a_free_port_is_kept_for_a_server_that_names_it():
    address = HOST, free_port()
    with socket.socket() as other, pytest.raises(OSError, match="in use"):
        other.bind(address)
    socket.create_server(address).close()


def test_it_needs_its_password(server):
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(server.dsn, password="wrong")


def test_a_crash_keeps_what_was_committed_and_nothing_else(server):
    database = Warehouse(server.database("crash"))
    database.execute("CREATE TABLE t AS SELECT 1 AS n")
    unfinished = database.connect(autocommit=False)
    unfinished.execute("INSERT INTO t VALUES (2)")
    server.crash()
    with pytest.raises(psycopg.OperationalError):
        unfinished.commit()
    server.start()
    assert database.column("SELECT n FROM t") == [1]
    assert "automatic recovery" in server.process.log.read_text()


def test_a_restart_drops_clients_and_keeps_the_address(server):
    database = Warehouse(server.dsn)
    before = database.connect()
    server.restart()
    with pytest.raises(psycopg.OperationalError):
        before.execute("SELECT 1")
    assert database.value("SELECT 1") == 1


def test_a_folder_keeps_the_data_and_serves_one_command_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(postgres_module, "_SECONDS_TO_WAIT_FOR_FOLDER", 0.2)
    tmp_path.chmod(0o700)  # As root's home is, to the account that runs root's server.
    folder = tmp_path / "my project's" / "state"
    with Postgres(folder) as first:
        Warehouse(first.database("kept")).execute("CREATE TABLE t AS SELECT 1 AS n")
        with pytest.raises(SettingsError, match="Another command is running"), Postgres(folder):
            pass
    with Postgres(folder) as second:
        assert Warehouse(second.database("kept")).count("t") == 1


def test_a_server_that_cannot_start_says_why():
    broken = Postgres(settings={"work_mem": "plenty"})
    with pytest.raises(ConnectError, match=r"invalid value.*work_mem"), broken:
        pass
    assert not broken.folder.exists()


OWNER = """
import time
from airflow_bollhav.sandbox.postgres import Postgres

with Postgres() as postgres:
    print(postgres.folder, flush=True)
    time.sleep(120)
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_however_the_owner_ends(ending):
    with subprocess.Popen(
        [sys.executable, "-c", OWNER],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as owner:
        folder = owner.stdout.readline().strip()
        family = psutil.Process(owner.pid).children(recursive=True)
        # A backend may end meanwhile, and this listing passes over those.
        assert "postgres" in [p.info["name"] for p in psutil.process_iter(["name"]) if p in family]
        owner.send_signal(ending)
    wait_for(lambda: not any(map(alive, family)), "the server to end", timeout=60)
    assert not Path(folder).exists()


def test_a_system_postgres_that_is_too_old_is_passed_over(tmp_path, monkeypatch):
    (tmp_path / "postgres").write_text("#!/bin/sh\necho 'postgres (PostgreSQL) 13.9'")
    (tmp_path / "postgres").chmod(0o755)
    monkeypatch.setattr(programs, "_system_folders", lambda: [tmp_path])
    monkeypatch.setattr(programs, "_cache", lambda: tmp_path / "cache")
    monkeypatch.setitem(sys.modules, "rattler", None)
    with pytest.raises(SettingsError, match=r"no postgresql>=14\. Install it, or .* `sandbox`"):
        programs.postgres_programs()


def test_a_machine_with_no_postgres_fetches_one_once(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "_system_folders", list)
    with Postgres(tmp_path) as fetched:
        where = "SELECT setting FROM pg_config WHERE name = 'BINDIR'"
        assert "airflow-bollhav" in Warehouse(fetched.dsn).value(where)
    monkeypatch.setitem(sys.modules, "rattler", None)
    with Postgres(tmp_path) as offline:
        assert Warehouse(offline.dsn).value("SELECT 1") == 1
