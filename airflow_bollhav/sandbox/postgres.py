"""A Postgres server of one's own."""

import fcntl
import os
import pwd
import secrets
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import psycopg
from psycopg import sql

from airflow_bollhav.errors import SettingsError
from airflow_bollhav.sandbox.loopback import HOST, free_port
from airflow_bollhav.sandbox.process import Process, wait_until_ready
from airflow_bollhav.sandbox.programs import postgres_programs

USER = "postgres"
_LOCALE = "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8"
_SECONDS_TO_WAIT_FOR_FOLDER = 10


class Postgres:
    """A server on a free loopback port, with a password, that runs inside a `with` block.

    With a `folder`, the data and the password stay there for next time. Without one they are
    thrown away. `settings` are Postgres's own, such as `{"max_connections": 20}`.
    """

    def __init__(
        self, folder: Path | str | None = None, settings: Mapping[str, object] | None = None
    ) -> None:
        self._kept = Path(folder).resolve() if folder else None
        self._settings = {
            "listen_addresses": HOST,
            "unix_socket_directories": "",
            "max_connections": 200,
            "timezone": "UTC",
            # Only the machine's own crash needs fsync, and throwaway data does not outlive that.
            "fsync": "on" if folder else "off",
            **(settings or {}),
        }

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.folder = self._kept or Path(tempfile.mkdtemp(prefix="bollhav-postgres-"))
            if not self._kept:
                stack.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self.folder.mkdir(parents=True, exist_ok=True)
            self._handle = os.open(self.folder, os.O_RDONLY)
            stack.callback(os.close, self._handle)
            self._lock_folder()
            self._prepare()
            self.port = free_port()
            self.start()
            stack.callback(self.stop)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def dsn(self) -> str:
        """The superuser's URL for the database `postgres`."""
        return self._url("postgres")

    def database(self, name: str) -> str:
        """The URL of this database, which is created if it is missing."""
        with psycopg.connect(self.dsn, autocommit=True) as conn:
            if not conn.execute("SELECT FROM pg_database WHERE datname = %s", [name]).rowcount:
                conn.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        return self._url(name)

    def start(self) -> None:
        """Start again, on the same port, after `stop` or `crash`."""
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        arguments = ["-D", self._seen_by_server("data"), "-p", str(self.port), *settings]
        self.process = self._run("postgres", *arguments)
        try:
            wait_until_ready(self._answers, [self.process])
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """Shut down cleanly, and disconnect every client."""
        self.process.stop()

    def crash(self) -> None:
        """SIGKILL the server and its backends. The next `start` recovers from the WAL."""
        self.process.kill()

    def restart(self) -> None:
        self.stop()
        self.start()

    def _url(self, database: str) -> str:
        return f"postgresql://{USER}:{self.password}@{HOST}:{self.port}/{database}"

    def _answers(self) -> bool:
        try:
            psycopg.connect(self.dsn, connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True

    def _lock_folder(self) -> None:
        # The server inherits the handle, so the lock lasts until it has stopped too.
        deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_FOLDER
        while True:
            try:
                return fcntl.flock(self._handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() > deadline:
                    break
                time.sleep(0.1)
        raise SettingsError(
            f"Another command is running the Postgres in {self.folder}. Wait for it, or stop it."
        )

    def _prepare(self) -> None:
        data, password = self.folder / "data", self.folder / "password"
        self._account = _server_account(data)
        if self._account:
            self.folder.chmod(self.folder.stat().st_mode | 0o011)
        if data.exists():
            self._programs = postgres_programs(int((data / "PG_VERSION").read_text()))
        else:
            self._programs = postgres_programs()
            self._initialize(data, password)
        self.password = password.read_text()

    def _initialize(self, data: Path, password: Path) -> None:
        # Built aside, so that an interrupted first start is not mistaken for a database.
        draft = self.folder / "data.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        password.touch(mode=0o600)
        password.write_text(secrets.token_hex(12))
        if self._account:
            for path in (draft, password):
                os.chown(path, self._account["user"], self._account["group"])
        self._run(
            "initdb",
            f"--pgdata={self._seen_by_server(draft.name)}",
            f"--pwfile={self._seen_by_server(password.name)}",
            f"--username={USER}",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            f"--locale={_LOCALE}",
            *([] if self._kept else ["--no-sync"]),
        ).finish()
        draft.rename(data)

    def _seen_by_server(self, name: str) -> str:
        # The server's account may not be let through the folders above, such as root's home.
        through_handle = self._account and sys.platform == "linux"
        return f"/proc/self/fd/{self._handle}/{name}" if through_handle else str(self.folder / name)

    def _run(self, program: str, *arguments: str) -> Process:
        return Process(
            [self._programs / program, *arguments],
            self.folder / f"{program}.log",
            env={name: value for name, value in os.environ.items() if not name.startswith("PG")},
            stop_signal=signal.SIGINT,  # A fast shutdown: SIGTERM would wait for clients.
            grace=60,
            scratch=None if self._kept else self.folder,
            cwd="/",
            pass_fds=[self._handle],
            **self._account,
        )


def _server_account(data: Path) -> dict[str, Any]:
    """Postgres refuses to run as root, so root runs it as the data's owner, or as `nobody`."""
    if os.geteuid() != 0:
        return {}
    if data.exists():
        user, group = data.stat().st_uid, data.stat().st_gid
    else:
        user, group = pwd.getpwnam("nobody")[2:4]
    return {"user": user, "group": group, "extra_groups": []}
