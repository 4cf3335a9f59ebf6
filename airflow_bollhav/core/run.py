"""One model in one run: what readers and query builders are given."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid4

from airflow_bollhav.core.connections import Connections, EnvironmentConnections
from airflow_bollhav.core.intervals import Intervals, TZInterval
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.templates.queries import render_query


class _CutOnFirstUse:
    """It also takes a function that gives them, since cutting years of hours may be in vain."""

    def __get__(self, run: object, owner: type | None = None) -> Intervals:
        if run is None:
            return (None,)
        if callable(vars(run)["intervals"]):
            vars(run)["intervals"] = vars(run)["intervals"]()
        intervals: Intervals = vars(run)["intervals"]
        return intervals

    def __set__(self, run: object, intervals: Intervals | Callable[[], Intervals]) -> None:
        vars(run)["intervals"] = intervals


@dataclass
class ModelRun:
    model: Model
    window: TZInterval | None = None
    intervals: _CutOnFirstUse = _CutOnFirstUse()
    run_id: UUID = field(default_factory=uuid4)
    is_reload: bool = False
    is_latest: bool = False
    is_backfill: bool = False
    _: KW_ONLY
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    """The run's own time, which a retry or a clear leaves alone."""
    connections: Connections = field(default_factory=EnvironmentConnections, repr=False)

    def resolve_query(self, since: datetime | None = None, until: datetime | None = None) -> Any:
        """The model's query for these bounds: a string, a psycopg `Composable` or `None`."""
        query = self.model.query
        if isinstance(query, str):
            return render_query(self.model, since, until)
        return query(self, since, until) if callable(query) else query

    def resolve_sql(
        self, since: datetime | None = None, until: datetime | None = None
    ) -> str | None:
        """The model's query for these bounds, as text."""
        query = self.resolve_query(since, until)
        text: str | None = query if query is None or isinstance(query, str) else query.as_string()
        return text
