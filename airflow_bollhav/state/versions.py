"""Which code a model has now, and which of its intervals other code has made."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from airflow_bollhav.core.caching import cached_attribute
from airflow_bollhav.core.fingerprints import change_policy, own_fingerprint, with_upstreams
from airflow_bollhav.core.intervals import Coverage, TZInterval
from airflow_bollhav.core.model import Model, OnChange
from airflow_bollhav.core.references import base_of, is_alongside, registered_name
from airflow_bollhav.plan.outdated import Outdated
from airflow_bollhav.state import queries as sql
from airflow_bollhav.state.connection import Row
from airflow_bollhav.state.schema import StateSchema


@dataclass(frozen=True)
class VersionRecord:
    """What a model's last setup said of its code."""

    first_name: str
    """Its declared name when it was first seen. Its readers' fingerprints keep to that."""
    own: str
    current: str
    """With its upstreams'. It is also that of each load that has no fingerprint itself."""
    on_change: str
    reads: list[str] = field(default_factory=list)
    landed: str | None = None
    """For a model with no batching: that of the code whose result it holds."""
    baseline: str | None = None
    """That of what it held before there were fingerprints."""
    superseded: list[str] = field(default_factory=list)
    """The `own` of the code that promotes have replaced, until the model is edited again."""

    def passed_on(self, landed: str | None) -> str | None:
        """What its readers' fingerprints take from it.

        The baseline adds nothing, so that after an upgrade it does not matter who is seen first.
        """
        return None if landed == self.baseline else landed


def read_records(
    schema: StateSchema, names: Iterable[str] | None = None
) -> dict[str, VersionRecord]:
    return _ask_records(schema, names)()


def _ask_records(
    schema: StateSchema, names: Iterable[str] | None
) -> Callable[[], dict[str, VersionRecord]]:
    if schema.version < 2:
        return dict
    wanted = "true" if names is None else f"full_name = ANY ({schema.database.literal([*names])})"
    rows = schema.database.look(schema.query("version_records", wanted=wanted))
    return lambda: {name: VersionRecord(*rest) for name, *rest in rows()}


def read_models(model: Model) -> dict[str, str]:
    """The models that it reads in its own environment: their declared and registered names."""
    return {
        source.name: registered_name(model, source)
        for source in model.upstream
        if source.kind == "model" and is_alongside(model, source)
    }


def borrowed_records(schema: StateSchema, model: Model) -> dict[str, VersionRecord]:
    """Those of the upstreams that the model's environment does not build."""
    elsewhere = defaultdict(list)
    for name, registered in read_models(model).items():
        if (home := schema.home_of(model.target, name)) is not schema:
            elsewhere[home].append(registered)
    found = (read_records(home, names) for home, names in elsewhere.items())
    return {name: record for records in found for name, record in records.items()}


def fingerprint_of(model: Model, records: Mapping[str, VersionRecord]) -> str:
    """The model's own, with each upstream under its first name."""
    known = {name: records.get(at) for name, at in read_models(model).items()}
    return own_fingerprint(
        model, lambda name: each.first_name if (each := known.get(name)) else name
    )


class Versions:
    """One model's fingerprints. `recorded` is for a model that was rebuilt without its code."""

    def __init__(
        self, schema: StateSchema, model: Model, full_name: str, *, recorded: bool = False
    ) -> None:
        self._schema, self._model, self._name = schema, model, full_name
        self._recorded = recorded
        self.forecast: Mapping[str, VersionRecord] = {}
        """Upstreams' records as they will be by this model's turn in a planned run."""

    def record(self) -> VersionRecord | None:
        return self._ask_records()().get(self._name)

    def current(self) -> str:
        """What a load would be made by now: this code, over what its upstreams hold."""
        records = self._upstream_records()
        passed = (each.passed_on(each.landed) for each in records.values())
        return with_upstreams(self._own, passed)

    def outdated(self, state_table: str, wanted: str | None = None) -> Outdated:
        """The applied intervals of the quoted `state_table` whose fingerprint is not `wanted`."""
        record = self.record()
        policy = OnChange(record.on_change) if record and self._recorded else self.policy
        if self._model.target._built:  # An environment is there to show what this code gives.
            policy = OnChange.REBUILD
        if record is None or policy is OnChange.FORWARD:
            return Outdated()
        wanted = wanted or self.current()
        statement = "outdated_receipts" if wanted == record.current else "outdated_rows"
        rows = self._fetch(statement, table=state_table, wanted=f"'{wanted}'")
        spans = Coverage(TZInterval(since, until) for _, since, until in rows if since)
        return Outdated(rows[0][0] if rows else 0, spans, policy is OnChange.REBUILD)

    def is_superseded(self) -> bool:
        """Whether a promote has put other code's table in the place of this code's."""
        return self.ask_superseded()()

    def ask_superseded(self) -> Callable[[], bool]:
        records = self._ask_records()

        def is_superseded() -> bool:
            own = records().get(self._name)
            return bool(own and own.superseded and self._own in own.superseded)

        return is_superseded

    def is_current_code(self) -> bool:
        """Whether the last setup had this code."""
        record = self.record()
        return bool(record and record.own == self._own)

    @property
    def policy(self) -> OnChange:
        return change_policy(self._model)

    def save(self, state_table: str | None) -> bool:
        """Record this code as the current one, and say whether the model itself was edited.

        What has no fingerprint yet keeps the former.
        """
        model, before, current = self._model, self.record(), self.current()
        said = self._own, current, self.policy, self._reads
        if before and (before.own, before.current, before.on_change, before.reads) == said:
            return False
        if before and before.current != current and state_table:
            self._later("stamp_unstamped", table=state_table, former=f"'{before.current}'")
        is_adopted = not (before or model.batching) and self._fetch(
            "has_landed", table=state_table or "(SELECT NULL AS status) AS stateless"
        )
        first_name = model.target.renamed_from or model.name
        baseline = current if is_adopted else None
        if original := not before and self._original():
            first_name, baseline = original.first_name, original.baseline
        literal = self._schema.database.literal
        self._later(
            "save_version",
            first_name=literal(first_name),
            own=f"'{self._own}'",
            current=f"'{current}'",
            on_change=f"'{self.policy}'",
            reads=literal(self._reads),
            baseline=literal(baseline),
        )
        return bool(before and before.own != self._own)

    def note_landing(self, fingerprint: str | None) -> None:
        if fingerprint and not self._model.batching and self._schema.version >= 2:
            self._later("note_landing", fingerprint=f"'{fingerprint}'")

    def accept(self, state_table: str, wanted: str, window: TZInterval | None) -> None:
        """Take what was loaded in `window` as made by the code with that fingerprint."""
        if record := self.record():
            self._later("stamp_unstamped", table=state_table, former=f"'{record.current}'")
            self._later("accept", table=state_table, wanted=f"'{wanted}'", span=sql.as_span(window))

    @cached_attribute
    def _own(self) -> str:
        if self._recorded:
            return record.own if (record := self.record()) else ""
        return fingerprint_of(self._model, self._upstream_records() if self._model.query else {})

    @cached_attribute
    def _reads(self) -> list[str]:
        if self._recorded:
            return record.reads if (record := self.record()) else []
        return sorted({*read_models(self._model).values()} - {self._name})

    def _original(self) -> VersionRecord | None:
        """A twin starts from its original's record, so that fingerprints hold on either side."""
        if (base := base_of(self._model.target)) is None:
            return None
        return read_records(self._schema.beside(base), [base.full_name]).get(base.full_name)

    def _ask_records(self) -> Callable[[], dict[str, VersionRecord]]:
        """Its own with its upstreams', so that one answer serves all who ask."""
        return _ask_records(self._schema, [self._name, *(() if self._recorded else self._reads)])

    def _upstream_records(self) -> dict[str, VersionRecord]:
        records = read_records(self._schema, [self._name, *self._reads]) if self._reads else {}
        records.pop(self._name, None)
        if self._model.target._built:
            records |= borrowed_records(self._schema, self._model)
        return records | {
            name: self.forecast[name] for name in self._reads if name in self.forecast
        }

    def _fetch(self, statement: str, **parts: object) -> list[Row]:
        database = self._schema.database
        return database.read(
            self._schema.query(statement, name=database.literal(self._name), **parts)
        )

    def _later(self, statement: str, **parts: object) -> None:
        database = self._schema.database
        database.later(self._schema.query(statement, name=database.literal(self._name), **parts))
