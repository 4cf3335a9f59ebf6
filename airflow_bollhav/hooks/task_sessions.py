"""What the models of one task share: connections, and answers that are the same for each."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from airflow_bollhav.core.model import Model
from airflow_bollhav.engine.idle_connections import IdleConnections
from airflow_bollhav.engine.session import Session
from airflow_bollhav.hooks.bollhav import BollhavHook

_DSN_SECONDS = 30
"""A DSN may hold a token that expires."""

T = TypeVar("T")


class _RememberingHook(BollhavHook):
    """Asking Airflow for a connection takes longer than a small model does."""

    def __init__(self, state_conn_id: str | None) -> None:
        super().__init__(state_conn_id)
        self._dsns: dict[str | None, tuple[str, float]] = {}

    def dsn(self, name: str | None) -> str:
        if name not in self._dsns or self._dsns[name][1] < time.monotonic():
            self._dsns[name] = super().dsn(name), time.monotonic() + _DSN_SECONDS
        return self._dsns[name][0]


class TaskSessions:
    def __init__(self, state_conn_id: str | None, idle: IdleConnections | None = None) -> None:
        self.hook = _RememberingHook(state_conn_id)
        self.is_stopped = False
        self._idle = idle
        self._open: dict[tuple[int, int], Session] = {}
        self._answers: dict[str, Any] = {}
        self._asking = threading.RLock()

    @contextmanager
    def open(self, model: Model) -> Iterator[Session]:
        """Inside another `open` of that model, it gives the same session."""
        if outer := self._open.get(key := (threading.get_ident(), id(model))):
            yield outer
            return
        with Session(model, self.hook, idle=self._idle) as session:
            self._open[key] = session
            try:
                self.raise_if_stopped()
                yield session
            finally:
                del self._open[key]
            session.pass_on()

    def once(self, question: str, ask: Callable[[], T]) -> T:
        with self._asking:
            if question not in self._answers:
                self._answers[question] = ask()
            answer: T = self._answers[question]
            return answer

    def stop(self) -> None:
        """A signal reaches only the main thread, which then stops the others with this."""
        self.is_stopped = True
        for session in list(self._open.values()):
            session.cancel()

    def raise_if_stopped(self) -> None:
        if self.is_stopped:
            raise KeyboardInterrupt("The task was stopped.")
