"""A model's rows as a SQL relation, with stale ones told from applied ones.

This is `Gates.is_stale` for a whole table at once. A test holds the two equal.
"""

from collections.abc import Hashable
from enum import StrEnum
from functools import lru_cache

from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.request import Request
from airflow_bollhav.core.sources import UpstreamContract
from airflow_bollhav.engine.setup import take_snapshot
from airflow_bollhav.insight.catalog import Catalog, Entry
from airflow_bollhav.plan.gates import Gates
from airflow_bollhav.plan.needs import Gate, gates_of
from airflow_bollhav.plan.snapshot import Status
from airflow_bollhav.plan.windows import registration_of
from airflow_bollhav.state.queries import as_time, as_times, to_interval


class Standing(StrEnum):
    """What page and terminal call an interval, the worst first."""

    FAILED = "failed"
    BLOCKED = "blocked"
    RUNNING = "running"
    STALE = "stale"
    PENDING = "pending"
    APPLIED = "applied"

    @classmethod
    def of(cls, status: str) -> "Standing":
        return cls.FAILED if status == Status.ERROR else cls(status)

    @property
    def status(self) -> str:
        return Status.ERROR.value if self is Standing.FAILED else self.value


def can_be_stale(catalog: Catalog, entry: Entry) -> bool:
    """Only our own loads have digests."""
    ours = entry.declared or (entry.registered and entry.registered.details)
    return bool(ours and entry.table and catalog.schema.version and _tracked(catalog, entry))


def standing(catalog: Catalog, entry: Entry) -> str:
    """A relation with `since`, `until` and `status`. The entry must have a table."""
    assert entry.table
    if not can_be_stale(catalog, entry):
        return entry.table
    if entry.model.batching:
        spans = _stale_spans(catalog, entry)
    else:
        spans = "{(,)}" if _is_stale_whole(catalog, entry) else None
    if spans is None:
        return entry.table
    return catalog.sql("standing", entry, stale=f"{catalog.literal(spans)}::tstzmultirange")


def overlapping(window: TZInterval | None) -> str:
    """The condition on `since` and `until`. A row with no time overlaps everything."""
    if window is None:
        return "true"
    since, until = as_time(window.since), as_time(window.until)
    return f"(since IS NULL OR (since < {until} AND until > {since}))"


def extents(catalog: Catalog, entries: list[Entry]) -> dict[Entry, TZInterval | None]:
    """From each model's first row to its last."""
    parts = [catalog.sql("extent", each, index=at) for at, each in enumerate(entries) if each.table]
    rows = catalog.fetch(" UNION ALL ".join(parts)) if parts else []
    return dict.fromkeys(entries) | {entries[at]: to_interval(*bounds) for at, *bounds in rows}


def _tracked(catalog: Catalog, entry: Entry) -> list[tuple[Gate, Entry]]:
    model = entry.model
    return [
        (gate, upstream)
        for gate in gates_of(model)
        if gate.can_make_stale(model)
        and (upstream := catalog.entries.get(gate.registered_as))
        and upstream.table
        and (upstream.model.batching or not model.batching)
        and not gate.impossibility(registration_of(upstream.model))
    ]


def _is_stale_whole(catalog: Catalog, entry: Entry) -> bool:
    snapshot = take_snapshot(catalog.books(entry), Request(), catalog.now)
    tracked = {gate.name for gate, _ in _tracked(catalog, entry)}
    upstreams = {name: each for name, each in snapshot.upstreams.items() if name in tracked}
    gates = Gates(entry.model, upstreams, catalog.now)
    return any(gates.is_stale(row, last) for row, last in snapshot.last_loads.items())


def _stale_spans(catalog: Catalog, entry: Entry) -> str | None:
    """This reads every receipt of the model, so it is kept until one of the tables changes."""
    tracked = _tracked(catalog, entry)
    tables = [entry, *(upstream for _, upstream in tracked)]
    prints = catalog.fetch(" UNION ALL ".join(catalog.sql("fingerprint", each) for each in tables))
    model = entry.model
    gates = tuple(gate for gate, _ in tracked)
    known = _memory(entry.table, gates, model.batching and model.batching.time, frozenset(prints))
    if "spans" not in known:
        [(known["spans"],)] = catalog.fetch(_stale_query(catalog, entry, tracked))
    return known["spans"]


@lru_cache(maxsize=4096)
def _memory(*key: Hashable) -> dict[str, str | None]:
    return {}


def _stale_query(catalog: Catalog, entry: Entry, tracked: list[tuple[Gate, Entry]]) -> str:
    sums, changed = [], []
    for index, (gate, upstream) in enumerate(tracked):
        sums.append(catalog.sql("upstream_sums", upstream, sums=f"sums_{index}"))
        differs = catalog.sql(
            "digest_differs",
            upstream,
            sums=f"sums_{index}",
            upstream=catalog.literal(gate.name),
            since=catalog.sql("clipped", upstream, since=_needed_since(catalog, entry, gate)),
            until="since" if gate.on_itself else "until",
            exact=gate.contract is UpstreamContract.EXACT,
        )
        changed.append(differs)
    sequential = entry.model.sequential
    return catalog.sql(
        "stale_spans",
        entry,
        upstreams=", ".join(sums),
        changed=" OR ".join(changed),
        behind=catalog.sql("first_outstanding") if sequential else f"SELECT {as_time(None)}",
    )


def _needed_since(catalog: Catalog, entry: Entry, gate: Gate) -> str:
    if gate.contract is UpstreamContract.THROUGH:
        return "'-infinity'::timestamptz"
    if gate.on_itself:
        return "since - interval '1 microsecond'"
    grid = entry.model.grid
    if not (gate.reads_back and grid and (extent := extents(catalog, [entry])[entry])):
        return "since"
    widened = TZInterval(grid.back(extent.since, gate.reads_back), extent.until)
    ticks = as_times(cell.since for cell in grid.split(widened))
    return f"({ticks})[width_bucket(since, {ticks}) - {gate.reads_back}]"
