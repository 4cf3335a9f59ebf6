"""Swap what two state schemas know of some models, and keep a record of having done so."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Literal
from uuid import UUID, uuid4

from pydantic import TypeAdapter

from airflow_bollhav.core.references import quoted
from airflow_bollhav.core.swaps import Swap
from airflow_bollhav.state.connection import SqlConnection
from airflow_bollhav.state.naming import STATE_SCHEMA
from airflow_bollhav.state.queries import as_json, as_time, query
from airflow_bollhav.state.schema import StateSchema
from airflow_bollhav.state.table import table_definitions
from airflow_bollhav.state.versions import read_records

_BY_MODEL = (
    "ledger",
    "ledger_setbacks",
    "ledger_tables",
    "ledger_models",
    "ledger_versions",
    "library",
)


@dataclass(frozen=True)
class Exchange:
    """All of its swaps are between the same two state schemas."""

    swaps: Sequence[Swap]
    kind: Literal["promote", "undo", "rebuild"]
    id: UUID = field(default_factory=uuid4)
    at: datetime | None = None
    """On the clock of the state database."""
    undoes: datetime | None = None
    """When the promote was that it takes back."""
    state_database: str | None = None
    """The id of the database that has the state, if that is not the one with the tables."""

    @property
    def deploys(self) -> bool:
        """Whether workers that still have the live side's former code must skip from now on."""
        return self.kind != "rebuild"

    @property
    def discarded(self) -> Sequence[Swap]:
        """Those whose former table and state go, as a rebuild has no undo."""
        return () if self.deploys else self.swaps

    def schemas(self, database: SqlConnection) -> tuple[StateSchema, StateSchema]:
        live, aside = (StateSchema(database, side.state_schema) for side in self.swaps[0].sides)
        return live, aside


@cache
def _json() -> TypeAdapter[Exchange]:
    return TypeAdapter(Exchange)


def record(schema: StateSchema, exchange: Exchange) -> None:
    database = schema.database
    stored = as_json(database, _json().dump_python(exchange, mode="json"))
    database.later(schema.query("record_exchange", id=f"'{exchange.id}'", exchange=stored))


def recorded(schema: StateSchema, only: UUID | None = None) -> list[Exchange]:
    """Oldest first."""
    if schema.version < 2:
        return []
    statement = schema.query("exchanges", wanted=f"id = '{only}'" if only else "true")
    return [_json().validate_python(stored) for (stored,) in schema.database.fetch(statement)]


def forget(schema: StateSchema, exchange: Exchange) -> None:
    schema.database.later(schema.query("forget_exchange", id=f"'{exchange.id}'"))


def declared_keys(schema: StateSchema, full_name: str) -> list[list[str]]:
    if not schema.existing("library"):
        return []
    statement = schema.query("declared_keys", name=schema.database.literal(full_name))
    return [key for row in schema.database.fetch(statement) for key in row if key]


def ensure_tables(database: SqlConnection, exchange: Exchange) -> None:
    """A model that has state rows on one side needs a place for them on the other."""
    schemas, names = exchange.schemas(database), [swap.state_table for swap in exchange.swaps]
    stateful = {name for schema in schemas for name in schema.existing(*names) or ()}
    for index, schema in enumerate(schemas):
        tables: dict[str, str] = {}
        for swap in exchange.swaps:
            if swap.state_table in stateful:
                full_name = swap.sides[index].full_name
                tables |= table_definitions(schema.name, full_name, swap.state_table)
        schema.ensure(tables)


def swap_receipts(database: SqlConnection, exchange: Exchange) -> None:
    """In the data's database, when the rest of state is elsewhere."""
    _swap_rows(database, exchange, ["ledger"])


def swap_state(database: SqlConnection, data: SqlConnection, exchange: Exchange) -> None:
    """Times and digests move as they are, so nothing turns stale. `data` holds the tables."""
    swaps, schemas = exchange.swaps, exchange.schemas(database)
    before = read_records(schemas[0], [swap.live.full_name for swap in swaps])
    _swap_rows(database, exchange, _BY_MODEL)
    formats = [each.format for each in exchange.schemas(data)]
    registers = all(schema.existing("library") for schema in schemas)
    literal, deploys = database.literal, exchange.deploys
    for own, their in ((0, 1), (1, 0)):
        schema = schemas[own]
        renamed = {swap.sides[their].full_name: swap.sides[own].full_name for swap in swaps}
        for swap in swaps:
            side = swap.sides[own]
            old = before.get(side.full_name) if side is swap.live else None
            parts = {
                "name": literal(side.full_name),
                "table_schema": literal(side.schema),
                "own_id": literal(formats[own].database_id),
                "own_numbering": formats[own].numbering,
                "their_id": literal(formats[their].database_id),
                "their_numbering": formats[their].numbering,
                "their_suffix": literal(schemas[their].name.removeprefix(f"{STATE_SCHEMA}_")),
                "superseded": literal([*old.superseded, *[old.own] * deploys] if old else []),
                "renamed": as_json(database, renamed),
            }
            database.later(schema.query("settle_records", **parts))
            if registers:
                database.later(schema.query("settle_registration", **parts))
            if registers and side is swap.live:
                theirs = {
                    "aside": quoted(schemas[their].name),
                    "old": literal(swap.aside.full_name),
                }
                database.later(schema.query("move_errors", **parts, **theirs))
    if exchange.undoes:
        for table in schemas[0].existing(*(swap.state_table for swap in swaps)) or ():
            live, aside = (quoted(schema.name, table) for schema in schemas)
            at = as_time(exchange.undoes)
            database.later(query("reopen_overtaken", table=live, departed=aside, at=at))
    database.execute("")


def _swap_rows(database: SqlConnection, exchange: Exchange, tables: Sequence[str]) -> None:
    live, aside = exchange.schemas(database)
    wanted = [*tables, *(swap.state_table for swap in exchange.swaps)]
    on_both = database.literal([*(aside.existing(*wanted) or ())])
    columns: dict[str, str] = dict(database.fetch(live.query("stored_columns", names=on_both)))
    for swap in exchange.swaps:
        live_name, aside_name = (database.literal(side.full_name) for side in swap.sides)
        # State rows first, as a worker that records a failure takes them first too.
        for table in (each for each in (swap.state_table, *tables) if each in columns):
            shared = table != swap.state_table
            statement = live.query(
                "swap_rows",
                live=quoted(live.name, table),
                aside=quoted(aside.name, table),
                columns=columns[table],
                key="full_name" if shared else "model_name",
                live_name=live_name,
                aside_name=aside_name,
                live_rows=f"full_name = {live_name}" if shared else "true",
                aside_rows=f"full_name = {aside_name}" if shared else "true",
            )
            database.later(statement)
