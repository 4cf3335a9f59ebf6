"""The stale time of models that load by interval: `Gates.is_stale` for whole tables at once.

Only a receipt can tell. The order of `applied_at` cannot, as an upstream may land again while
its reader is at work. Receipts are costly to read, so the answer is remembered for each period,
and holds for as long as the rows of that period, and those that they read, stay the same.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

from airflow_bollhav.core.intervals import BEGINNING_OF_TIME, Coverage, TZInterval, hull
from airflow_bollhav.core.sources import UpstreamContract
from airflow_bollhav.insight.catalog import Catalog, Entry
from airflow_bollhav.insight.changed_loads import compare_loads
from airflow_bollhav.plan.requirements import Gate, gates_of
from airflow_bollhav.plan.snapshot import Registration
from airflow_bollhav.plan.timeline import bounds_of
from airflow_bollhav.plan.views import through_views
from airflow_bollhav.plan.windows import registration_of
from airflow_bollhav.state.queries import as_time, to_coverage

Tracked = Sequence[tuple[Gate, Entry]]
# Models share the ledger's pages, so one scan serves several. These keep a statement short.
_MODELS_PER_SCAN, _ROWS_PER_SCAN = 50, 400_000
_PERIOD = timedelta(days=28)


class Staleness(NamedTuple):
    stale: Coverage
    waived: Coverage
    """Marked applied. It read nothing, so it is never stale."""


class _Print(NamedTuple):
    """Stands for the rows of one table that start in one period."""

    start: datetime
    end: datetime
    """That of the last of them."""
    rows: int
    digest: int


class _UpstreamRead(NamedTuple):
    """What one period reads of one upstream."""

    prints: tuple[_Print, ...]
    has_earlier_rows: bool
    expired: Coverage


@dataclass
class _Period:
    own: _Print
    readings: tuple[_UpstreamRead, ...]
    stale: list[TZInterval] = field(default_factory=list, compare=False)
    waived: list[TZInterval] = field(default_factory=list, compare=False)


_Periods = dict[datetime, _Period]


def tracked(catalog: Catalog, entry: Entry) -> list[tuple[Gate, Entry]]:
    """The gates that can make the model stale, each with its upstream."""
    model = entry.model

    def find(gate: Gate) -> Registration | None:
        upstream = catalog.upstream(entry, gate)
        return registration_of(upstream.model) if upstream and upstream.table else None

    reached = (through_views(model, gate, find) for gate in gates_of(model))
    return [
        (gate, upstream)
        for gates in reached
        if (direct := find(gates[0])) and not gates[0].impossibility(direct)
        for gate in gates
        if gate.can_make_stale(model)
        and (upstream := catalog.upstream(entry, gate))
        and upstream.table
        and (upstream.model.batching or not model.batching)
    ]


def staleness(catalog: Catalog, readers: Mapping[Entry, Tracked]) -> dict[Entry, Staleness]:
    """Of batched models in this catalog, each with its `tracked` gates."""

    @cache
    def prints_of(entry: Entry) -> list[_Print]:
        rows = catalog.fetch(catalog.sql("prints", entry, period=catalog.literal(_PERIOD)))
        return [_Print(*row) for row in rows]

    periods: dict[Entry, _Periods] = defaultdict(dict)
    unknown: dict[Entry, _Periods] = defaultdict(dict)
    for entry, gates in readers.items():
        memory = _memory_of(catalog, entry, gates)
        for own in prints_of(entry):
            readings = (
                _reading(_needed(entry, gate, own), prints_of(up), catalog.expiry(up).expired)
                for gate, up in gates
            )
            period = _Period(own, tuple(readings))
            if (known := memory.get(own.start)) and known == period:
                period = known
            else:
                unknown[entry][own.start] = period
            periods[entry][own.start] = period
    for together in _scans(unknown):
        statement = _query(catalog, [(each, readers[each], unknown[each]) for each in together])
        for index, start, is_waived, *bounds in catalog.fetch(statement):
            period = unknown[together[index]][start]
            (period.waived if is_waived else period.stale).append(TZInterval(*bounds))
        for entry in together:  # Only finished answers, as threads share the memory.
            _memory_of(catalog, entry, readers[entry]).update(unknown[entry])
    return {entry: _summed(catalog, entry, periods[entry]) for entry in readers}


def _memory_of(catalog: Catalog, entry: Entry, gates: Tracked) -> _Periods:
    read = tuple((gate, up.table, bounds_of(registration_of(up.model))) for gate, up in gates)
    return _memory(catalog.place, entry.table, entry.model.batching, read)


@lru_cache(maxsize=4096)
def _memory(*key: Hashable) -> _Periods:
    return {}


def _needed(entry: Entry, gate: Gate, own: _Print) -> TZInterval:
    """All of the upstream's time that the rows of one period may read."""
    rows = TZInterval(own.start, own.end)
    read = None if gate.contract is UpstreamContract.THROUGH else gate.window(entry.model, rows)
    return TZInterval(read.since if read else BEGINNING_OF_TIME, own.end)


def _reading(needed: TZInterval, prints: list[_Print], expired: Coverage) -> _UpstreamRead:
    return _UpstreamRead(
        tuple(each for each in prints if each.start < needed.until and each.end > needed.since),
        any(each.end <= needed.since for each in prints),
        expired and expired & Coverage([needed]),
    )


def _summed(catalog: Catalog, entry: Entry, periods: _Periods) -> Staleness:
    stale = Coverage(span for each in periods.values() for span in each.stale)
    waived = Coverage(span for each in periods.values() for span in each.waived)
    stale -= catalog.expiry(entry).closed
    if entry.model.sequential:
        first = as_time(next((span.since for span in stale), None))
        stale |= to_coverage(catalog.fetch(catalog.sql("following", entry, first_stale=first)))
    return Staleness(stale - waived, waived)


def _scans(unknown: Mapping[Entry, _Periods]) -> Iterator[list[Entry]]:
    together: list[Entry] = []
    rows = 0
    for entry, periods in unknown.items():
        together.append(entry)
        rows += sum(each.own.rows for each in periods.values())
        if rows >= _ROWS_PER_SCAN or len(together) == _MODELS_PER_SCAN:
            yield together
            together, rows = [], 0
    if together:
        yield together


def _query(catalog: Catalog, rechecks: Sequence[tuple[Entry, Tracked, _Periods]]) -> str:
    sums: list[str] = []
    wanted, cases, answers = [], [], []
    watched = catalog.schema.format.upgraded_at
    for index, (entry, gates, periods) in enumerate(rechecks):
        own = [each.own for each in periods.values()]
        window, changed = hull(TZInterval(each.start, each.end) for each in own), []
        assert window
        for at, (gate, upstream) in enumerate(gates):
            name = f"sums_{len(sums)}"
            read = (each for period in periods.values() for each in period.readings[at].prints)
            rows = _starting_in(catalog, "rows_between", upstream, read)
            running, differs = compare_loads(
                catalog, entry.model, window, gate, upstream, rows, name, watched
            )
            sums.append(running)
            changed.append(differs)
        wanted.append(_starting_in(catalog, "receipts_between", entry, own))
        cases.append(f"WHEN {catalog.literal(entry.name)} THEN {' OR '.join(changed)}")
        period = catalog.literal(_PERIOD)
        answers.append(catalog.sql("stale_of_model", entry, index=index, period=period))
    return catalog.sql(
        "stale_spans",
        upstreams=", ".join(sums),
        wanted=" OR ".join(wanted),
        cases=" ".join(cases),
        answers=" UNION ALL ".join(answers),
    )


def _starting_in(catalog: Catalog, statement: str, entry: Entry, prints: Iterable[_Print]) -> str:
    """The condition for what starts in the periods of those prints."""
    periods = Coverage(TZInterval(each.start, each.start + _PERIOD) for each in prints)
    conditions = [
        catalog.sql(statement, entry, since=as_time(each.since), until=as_time(each.until))
        for each in periods
    ]
    return f"({' OR '.join(conditions) or 'false'})"
