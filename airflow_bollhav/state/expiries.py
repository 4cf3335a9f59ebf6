"""What has expired: in a model's own table, and in those that it reads."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

from airflow_bollhav.core.intervals import Coverage, TZInterval
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.references import is_alongside, registered_name
from airflow_bollhav.core.sources import UpstreamContract
from airflow_bollhav.plan.expiry import Expiry, reading
from airflow_bollhav.plan.requirements import Gate
from airflow_bollhav.plan.snapshot import Registration, View
from airflow_bollhav.state.queries import as_spans, as_time
from airflow_bollhav.state.schema import StateSchema
from airflow_bollhav.state.upstreams import UpstreamReader


def read_expiries(schema: StateSchema, names: Collection[str] | None = None) -> dict[str, Expiry]:
    """By full name, for those models that have any."""
    if schema.version < 2:
        return {}
    listed = names and schema.database.literal(list(names))
    wanted = f"full_name = ANY ({listed}::text[])" if listed else "true"
    found = {}
    for name, cutoff, *spans in schema.database.read(schema.query("find_expiry", wanted=wanted)):
        dropped, undeleted, sealed, expired = map(_coverage, spans)
        found[name] = Expiry(
            cutoff=cutoff, dropped=dropped, undeleted=undeleted, sealed=sealed, expired=expired
        )
    return found


class Expiries:
    def __init__(self, schema: StateSchema, model: Model, upstreams: UpstreamReader) -> None:
        self._schema, self._model, self._upstreams = schema, model, upstreams
        self._name = model.target.full_name
        self.forecast: Mapping[str, Expiry] = {}
        """In a dry run, what the models before this one would record."""
        self.assumed: Mapping[str, Registration] = {}

    def own(self, full_name: str | None = None) -> Expiry:
        name = full_name or self._name
        return read_expiries(self._schema, [name]).get(name, Expiry())

    def gone(self) -> dict[str, Coverage]:
        """For each upstream with any, the model's time that reads what has expired there."""
        found: dict[str, Coverage] = {}
        for home, gates in self._read.items():
            known = read_expiries(home, [each.registered_as for each in gates]) | {**self.forecast}
            for gate in gates:
                if (expiry := known.get(gate.registered_as)) and expiry.expired:
                    spans = reading(self._model, expiry.expired, gate.reads_back)
                    found[gate.name] = spans | found.get(gate.name, Coverage())
        return found

    def save(self, expiry: Expiry) -> None:
        spans = {name: as_spans([*each]) for name, each in vars(expiry).items() if name != "cutoff"}
        self._later("save_expiry", cutoff=as_time(expiry.cutoff), **spans)

    def restore(self, state_table: str, spans: Sequence[TZInterval]) -> None:
        if spans:
            self._later("restore_rows", table=state_table, spans=as_spans(spans))

    def note_deleted(self, spans: Coverage, *, emptied: bool) -> None:
        """`emptied` says that no load's rows are left, so the table will not look lost."""
        self._later("note_deleted", spans=as_spans([*spans]))
        if emptied:
            self._later("note_emptied")

    @cached_property
    def _read(self) -> dict[StateSchema, list[Gate]]:
        """Whatever its contract, and with none, an interval reads its own time of a source."""
        model, homes = self._model, defaultdict(list)
        direct = [
            Gate(
                s.name, registered_name(model, s), UpstreamContract.ENCAPSULATE, None, s.reads_back
            )
            for s in model.upstream
            if (s.gated or s.kind in View.KINDS) and is_alongside(model, s)
        ]
        for gate in self._upstreams.reached(direct, self.assumed):
            if gate.name != model.name:
                homes[self._schema.home_of(model.target, gate.name)].append(gate)
        return homes

    def _later(self, statement: str, **parts: object) -> None:
        database = self._schema.database
        database.later(self._schema.query(statement, name=database.literal(self._name), **parts))


def _coverage(multirange: Any) -> Coverage:
    return Coverage(TZInterval(each.lower, each.upper) for each in multirange)
