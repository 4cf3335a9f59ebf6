"""Credentials for an outside system, and when they are renewed."""

import hashlib
import inspect
import json
import time
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any, ClassVar

from pydantic import PrivateAttr

from airflow_bollhav.components.credentials.settings import Settings
from airflow_bollhav.components.credentials.vault import Kept, Store, find_store, vault_for
from airflow_bollhav.components.errors import ConfigError
from airflow_bollhav.components.masking import hide, secret_texts
from airflow_bollhav.components.policies import RetryPolicy
from airflow_bollhav.core.connections import Connections

_EXPIRY_MARGIN = 60
holds_lock: ContextVar[bool] = ContextVar("holds_lock", default=False)


@dataclass(frozen=True)
class Renewal:
    """`fields` holds the connection's changed fields, such as a rotated refresh token."""

    fields: dict[str, Any] = field(default_factory=dict, repr=False)
    expires_in: float | None = None
    access_token: str | None = field(default=None, repr=False)


class Connection(Settings):
    """Write `renew()` if the credentials expire, and `check()` to test them."""

    kind = "connection"
    internal_fields = Settings.internal_fields | {"auto_renew", "retry", "token_store"}
    renewal_interval: ClassVar[timedelta] = timedelta(days=1)

    auto_renew: bool = True
    retry: RetryPolicy | None = None
    token_store: str | None = None
    """The Postgres connection that keeps renewals, if not the one that keeps the state."""

    _store: Store | None = PrivateAttr(default=None)

    def check(self) -> Any:
        """Whether the credentials work. Nothing calls it for you."""
        return True

    async def renew(self) -> Renewal:
        raise ConfigError(f"{type(self).__name__} cannot be renewed. Give it a renew() method.")

    def _enter_task(self, connections: Connections, state_name: str | None) -> None:
        super()._enter_task(connections, state_name)
        if type(self).renew is not Connection.renew:
            self._store = find_store(connections, self.token_store, state_name)
            self._before_use()

    def _before_use(self) -> None:
        if self.auto_renew:
            self._current(self.renew, self._is_fresh)

    def _identity(self) -> list[Any]:
        """The configured values that a renewal descends from. New ones start a new line."""
        loaded = sorted((self._loaded or {}).items())
        return [
            self.key,
            *(list(secret_texts(v)) for k, v in loaded if k not in self.internal_fields),
        ]

    def _is_fresh(self, kept: Kept) -> bool:
        lives = [self.renewal_interval.total_seconds()] if self.auto_renew else []
        if kept.expires_in is not None:
            lives.append(kept.expires_in - min(_EXPIRY_MARGIN, kept.expires_in / 10))
        return all(time.time() < kept.renewed_at + life for life in lives)

    def _current(self, renew: Callable[[], Any], will_do: Callable[[Kept], bool]) -> Kept:
        """The newest renewal by any task, after renewing once more unless it will do."""
        self._load_once()
        identity = hashlib.sha256(json.dumps(self._identity()).encode()).digest()
        vault = vault_for(identity, self._store or find_store(self._door, self.token_store, None))
        kept = vault.current(type(self).__name__, will_do, partial(self._renew_from, renew))
        self._adopt(kept)
        return kept

    def _renew_from(self, renew: Callable[[], Any], before: Kept | None) -> Kept:
        from airflow_bollhav.engine.work import without_async

        self._adopt(before)
        started, token = time.time(), holds_lock.set(True)
        try:
            with ExitStack() as stack:
                renewal = renew()
                if inspect.isawaitable(renewal):
                    renewal = without_async(renewal, stack)
        finally:
            holds_lock.reset(token)
        if not isinstance(renewal, Renewal):
            raise ConfigError(f"{type(self).__name__}.renew() must return a Renewal.")
        fields = (before.fields if before else {}) | renewal.fields
        generation = before.generation + 1 if before else 1
        return Kept(fields, renewal.access_token, started, renewal.expires_in, generation)

    def _adopt(self, kept: Kept | None) -> None:
        if kept:
            for name, value in kept.fields.items():
                wrapper: Any = type(vars(self).get(name))
                vars(self)[name] = wrapper(value) if hasattr(wrapper, "get_secret_value") else value
        hide([*self._secrets(), kept and kept.access_token], self._door)
