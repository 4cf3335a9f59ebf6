"""The registry in which both products announce their models to each other."""

from typing import NamedTuple

from airflow_bollhav.core.model import Model
from airflow_bollhav.core.references import quoted
from airflow_bollhav.core.table_identity import TableRecord
from airflow_bollhav.plan.snapshot import Registration
from airflow_bollhav.state.model_records import ModelRecord
from airflow_bollhav.state.naming import state_table
from airflow_bollhav.state.queries import as_json
from airflow_bollhav.state.schema import StateSchema


class LibraryRow(NamedTuple):
    record: ModelRecord
    state_schema: str | None
    state_table: str | None

    @property
    def quoted_state_table(self) -> str | None:
        has_table = self.state_schema and self.state_table
        return quoted(str(self.state_schema), str(self.state_table)) if has_table else None


def register(schema: StateSchema, model: Model) -> None:
    database, literal, record = schema.database, schema.database.literal, ModelRecord.of(model)
    database.later(
        schema.query(
            "register",
            name=literal(record.full_name),
            upstream=literal(record.upstream),
            sources=as_json(database, record.sources),
            model_type=literal(record.model_type),
            state_table=literal(state_table(model.target)),
            temporality=literal(record.temporality),
            fixed=literal(record.fixed),
            metadata=as_json(database, record.metadata),
            details=as_json(database, record.details),
        )
    )


def read(schema: StateSchema, full_name: str | None = None) -> list[LibraryRow]:
    """One model's row, or all."""
    if not schema.existing("library"):
        return []
    rows = schema.database.read(_registered(schema, full_name))
    return [LibraryRow(ModelRecord(*row[:-2]), *row[-2:]) for row in rows]


def expect(schema: StateSchema, full_name: str) -> None:
    if schema.existing("library"):
        schema.database.expect(_registered(schema, full_name))


def find(schema: StateSchema, full_name: str) -> tuple[Registration, str | None] | None:
    """A model's registration and its quoted state table, if it is registered."""
    for row in read(schema, full_name):
        return row.record.registration, row.quoted_state_table
    return None


def find_table(schema: StateSchema, full_name: str) -> TableRecord | None:
    """All that the library knows of a registered model's table."""
    return next((row.record.table for row in read(schema, full_name)), None)


def _registered(schema: StateSchema, full_name: str | None) -> str:
    wanted = f"full_name = {schema.database.literal(full_name)}" if full_name else "true"
    return schema.query("registered", wanted=wanted)
