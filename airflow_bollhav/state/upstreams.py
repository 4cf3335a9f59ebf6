"""Read what a model's gates need to know of its upstreams."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC
from typing import Any

from airflow_bollhav.core.caching import cached_attribute
from airflow_bollhav.core.intervals import Coverage, TZInterval
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.source_types import SourceModel
from airflow_bollhav.core.sources import Source, UpstreamContract
from airflow_bollhav.plan.requirements import Gate, gates_of
from airflow_bollhav.plan.snapshot import (
    BlockKind,
    Loads,
    OpenRow,
    Registration,
    Status,
    Upstream,
    View,
)
from airflow_bollhav.plan.views import through_views
from airflow_bollhav.state import library
from airflow_bollhav.state.connection import Answer, Row
from airflow_bollhav.state.model_records import ModelRecord, ungated_sources
from airflow_bollhav.state.queries import as_time, to_interval
from airflow_bollhav.state.schema import StateSchema

_OPEN_ROWS_EXPLAINED = 100
_BY_SCOPE = ("applied", "earlier", "summed")


@dataclass(frozen=True)
class _Located:
    registration: Registration
    table: str | None
    schema: StateSchema

    @cached_attribute
    def longest_row(self) -> float:
        """In seconds. It bounds the search for overlapping rows, so that the index can do it."""
        [(longest,)] = self.schema.database.read(self.schema.query("longest_row", table=self.table))
        return float(longest)


def mark_live(schema: StateSchema, view: Model) -> None:
    """See `View.live`. It holds until the view is registered again."""
    name = schema.database.literal(view.target.full_name)
    schema.database.later(schema.query("mark_live", name=name))


class UpstreamReader:
    """One query per upstream, however many units the window holds."""

    def __init__(self, schema: StateSchema, model: Model) -> None:
        self._schema = schema
        self._model = model
        self._located: dict[str, _Located] = {}

    def forget(self) -> None:
        self._located.clear()

    def expect(self) -> None:
        """That the model's gates will be read."""
        for gate in gates_of(self._model):
            if gate.registered_as not in self._located:
                library.expect(self._home(gate), gate.registered_as)

    def tracked_gates(self) -> list[Gate]:
        """The model's gates that can make it stale, by their own upstream or one behind it."""
        self.forget()
        model = self._model
        return [
            gate
            for gate in gates_of(model)
            if gate.can_make_stale(model)
            or any(each.can_make_stale(model) for each in self.reached([gate]))
        ]

    def read(
        self,
        gates: Iterable[Gate],
        span: TZInterval | None,
        assumed: Mapping[str, Registration] | None = None,
    ) -> dict[str, Upstream | None]:
        """The upstream of each gate that is `reached`, by that gate's key."""
        asked = {gate.key: self._ask(gate, span) for gate in self.reached(gates, assumed)}
        return {key: upstream() for key, upstream in asked.items()}

    def reached(
        self, gates: Iterable[Gate], assumed: Mapping[str, Registration] | None = None
    ) -> list[Gate]:
        """The gates, with those behind views.

        A dry run gives as `assumed` what the models before this one would register, by full name.
        """

        def find(gate: Gate) -> Registration | None:
            if assumed and gate.registered_as in assumed:
                return assumed[gate.registered_as]
            return located.registration if (located := self._locate(gate)) else None

        return [each for gate in gates for each in through_views(self._model, gate, find)]

    def _home(self, gate: Gate) -> StateSchema:
        return self._schema.home_of(self._model.target, gate.name)

    def _locate(self, gate: Gate) -> _Located | None:
        name, schema = gate.registered_as, self._home(gate)
        for row in () if name in self._located else library.read(schema, name):
            registration = row.record.registration
            if not registration.chunk:
                registration = replace(registration, view=_view(row.record))
            self._located[name] = _Located(registration, row.quoted_state_table, schema)
        return self._located.get(name)

    def _ask(self, gate: Gate, span: TZInterval | None) -> Callable[[], Upstream | None]:
        if (located := self._locate(gate)) is None:
            return lambda: None
        if located.table is None or gate.contract is UpstreamContract.EXISTS:
            return lambda: Upstream(registration=located.registration, clock=0)
        schema, scope = located.schema, self._scope(gate, span, located)
        scope |= {"table": located.table, "name": schema.database.literal(gate.registered_as)}
        # Planning these takes longer than running them, so none is sent that can find nothing.
        wanted = ["head", "expired", *(part for part in _BY_SCOPE if scope[part] != "false")]

        def look(open_rows: str) -> Answer:
            parts = (schema.query(f"upstream_{part}", **scope) for part in (*wanted, open_rows))
            return schema.database.look(" UNION ALL ".join(parts))

        def upstream() -> Upstream:
            needs_causes = any(part == "any_open" for part, *_ in first())
            return _assemble(located, look("open")() if needs_causes else first())

        first = look("any_open")
        return upstream

    def _scope(self, gate: Gate, span: TZInterval | None, located: _Located) -> dict[str, object]:
        if (window := gate.window(self._model, span)) is None:
            # With neither an age nor a digest to work out, one applied row says enough.
            needs_all = gate.freshness or gate.can_make_stale(self._model)
            return {
                "applied": "false",
                "earlier": "false",
                "summed": "true",
                "summed_limit": "ALL" if needs_all else 1,
                "open": "true",
                "open_limit": _OPEN_ROWS_EXPLAINED,
            }
        assert span
        since, until = as_time(window.since), as_time(span.until)
        near = (
            f"since < {until} AND until > {since} "
            f"AND since >= {since} - make_interval(secs => {located.longest_row})"
        )
        through = gate.contract is UpstreamContract.THROUGH
        before = f"until <= {since}" if through else "false"
        return {
            "applied": near,
            "earlier": before,
            "summed": before,
            "summed_limit": "ALL",
            "open": f"since < {until}" if through else near,
            "open_limit": "ALL",
        }


def _view(record: ModelRecord) -> View | None:
    if record.model_type != "VIEW":
        return None
    gated = [
        Source(
            each["name"],
            SourceModel(),
            UpstreamContract(each["contract"]),
            deactivate_for_dev=each.get("deactivate_for_dev", False),
        )
        for each in record.metadata.get("upstreams") or ()
    ]
    return View([*gated, *ungated_sources(record.sources)], bool(record.details.get("live")))


def _assemble(located: _Located, rows: list[Row]) -> Upstream:
    parts: dict[str, list[Any]] = defaultdict(list)
    for part, *row in rows:
        parts[part].append(row)

    def timed(part: str) -> list[tuple[TZInterval, int]]:
        rows = ((to_interval(row[0], row[1]), int(row[2] or 0)) for row in parts[part])
        return sorted((interval, stamp) for interval, stamp in rows if interval)

    beginning, _, clock, _ = parts["head"][0]
    sums = (Loads(int(total), *map(int, ends)) for _, _, total, ends in parts["summed"])
    expired = Coverage(interval for interval, _ in timed("expired"))
    return Upstream(
        expired=expired,
        registration=located.registration,
        # Format 1 kept fewer digests. Judging its loads by the clock would reload on upgrade.
        watched_since=located.schema.format.upgraded_at,
        clock=int(clock),
        beginning=beginning and beginning.astimezone(UTC),
        applied=timed("applied"),
        earlier=[interval for interval, _ in timed("earlier")],
        summed=next(sums, None),
        open_rows=[
            OpenRow(to_interval(since, until), Status(status), kind and BlockKind(kind), cause)
            for since, until, _, (status, kind, cause) in parts["open"]
            if not (since and expired.covers(TZInterval(since, until)))
        ],
    )
