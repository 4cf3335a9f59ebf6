"""How a Postgres target shows a unit's uncommitted rows to the checks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class SqlRows:
    select: str
    """A SELECT of exactly the unit's rows."""
    fetch: Callable[[str], list[tuple[Any, ...]]]
    """Runs a finished SQL text, with no parameters, inside the unit's transaction."""
