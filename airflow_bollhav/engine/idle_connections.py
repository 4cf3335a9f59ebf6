"""Hand a connection from one model to the next. A new one costs more than a small model does."""

import threading
import time
from collections import defaultdict
from typing import Any, Self

from psycopg.pq import TransactionStatus

from airflow_bollhav.state.connection import Connection

MAX_IDLE_SECONDS = 2
"""A server or a firewall may have closed one that has waited long."""


class IdleConnections:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[str, list[tuple[Connection, float]]] = {}
        self.state_formats: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        """By DSN, so that only the first model asks."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close_older_than(float("inf"))

    def take(self, dsn: str) -> Connection | None:
        self._close_older_than(time.monotonic() - MAX_IDLE_SECONDS)
        with self._lock:
            return self._idle[dsn].pop()[0] if self._idle.get(dsn) else None

    def give_back(self, dsn: str, conn: Connection) -> None:
        if conn.info.transaction_status is not TransactionStatus.IDLE:
            conn.close()
            return
        with self._lock:
            self._idle.setdefault(dsn, []).append((conn, time.monotonic()))

    def _close_older_than(self, moment: float) -> None:
        with self._lock:
            for waiting in self._idle.values():
                while waiting and waiting[0][1] < moment:
                    waiting.pop(0)[0].close()
