"""Who is running a plan's units, and how."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Attempt:
    number: int = 0
    """With the plan's id, the attempt key. A retry keeps it, and a clear raises it."""
    origin: dict[str, Any] = field(default_factory=dict)
    retry_left: bool = False
    """The door will try again after a failure, so downstreams may wait for that."""
    peers: Collection[str] = ()
    """The models that this same run deals with first."""
    redoes: bool = False
    """The run wants fresh rows, so an earlier run's landing that state never heard of won't do."""
    waits_for_locks: bool = True
    holds_model_lock: bool = False
    """The door holds the lock of `allow_concurrent_runs=False` for its whole run."""
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)
    """What curfews go by."""
    redact: Callable[[str], str] = str
    """Takes the secrets that the door knows of out of an error's text, before that is stored."""
