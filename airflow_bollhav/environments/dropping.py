"""Remove an environment: the tables and views that its state knows, and that state."""

from collections.abc import Sequence
from dataclasses import dataclass

import psycopg

from airflow_bollhav.core.references import quoted
from airflow_bollhav.core.target import DEFAULT_SCHEMA
from airflow_bollhav.engine.exchanging import check_finished
from airflow_bollhav.engine.session import Session
from airflow_bollhav.errors import SchemaError
from airflow_bollhav.state import locks
from airflow_bollhav.state.connection import SqlConnection
from airflow_bollhav.state.schema import StateSchema
from airflow_bollhav.targets.postgres.exchange.relations import CatalogRelation
from airflow_bollhav.targets.postgres.history.observed_table import ObservedTable


@dataclass(frozen=True)
class Contents:
    """What an environment has in the databases that one twin's session reaches."""

    session: Session
    names: Sequence[str]
    relations: Sequence[CatalogRelation]
    in_files: Sequence[str]


def contents_of(session: Session) -> Contents:
    schema, ending = session.schema, session.model.target.suffixed("")
    check_finished(session)
    rows = schema.database.fetch(schema.query("held_models", package=__package__))
    relations, in_files = [], []
    for name, place, table, identity in rows:
        *qualifiers, last = name.split(".")
        place = place or (qualifiers[-1] if qualifiers else DEFAULT_SCHEMA + ending)
        if identity and identity["number"] is None:
            in_files.append(name)
        elif session.writes_by_connection and place.endswith(ending):
            relations.append(CatalogRelation.find(session.data_db, place, table or last))
    return Contents(session, [row[0] for row in rows], [*filter(None, relations)], in_files)


def drop_environment(homes: Sequence[Session]) -> None:
    """State goes last, so that a second try still finds what an interrupted one has left."""
    for session in homes:
        with session.state_db.transaction():
            for name in contents_of(session).names:
                locks.take(session.state_db, locks.plan_key(name))
                locks.take(session.state_db, locks.grid_key(name))
            if session.writes_by_connection:
                _drop_relations(session, contents_of(session).relations)
    for session in homes:
        with session.state_db.transaction():
            _drop_state(StateSchema(session.state_db, session.schema.name))


def _drop_relations(session: Session, relations: Sequence[CatalogRelation]) -> None:
    database = session.data_db
    with database.transaction():
        _drop(database, "VIEW", [each.quoted for each in relations if each.is_view])
        _drop(database, "TABLE", [each.quoted for each in relations if not each.is_view])
        for each in relations:
            ObservedTable(database, each.schema, each.name).drop()
        _drop_if_empty(session.schema, database, [each.schema for each in relations])
        if session.data_ledger:
            _drop_state(session.data_ledger.schema)


def _drop_state(schema: StateSchema) -> None:
    tables = schema.database.fetch(schema.query("tables_in", package=__package__))
    _drop(schema.database, "TABLE", [quoted(schema.name, table) for (table,) in tables])
    _drop_if_empty(schema, schema.database, [schema.name])
    schema.forget()


def _drop_if_empty(state: StateSchema, database: SqlConnection, schemas: list[str]) -> None:
    statement = state.query("empty_schemas", package=__package__, names=database.literal(schemas))
    _drop(database, "SCHEMA", [quoted(name) for (name,) in database.fetch(statement)])


def _drop(database: SqlConnection, kind: str, names: list[str]) -> None:
    """In one statement, so that those which depend on each other need no order."""
    if not names:
        return
    try:
        database.execute(f"SET LOCAL lock_timeout = '30s'; DROP {kind} {', '.join(names)}")
    except psycopg.errors.DependentObjectsStillExist as error:
        dependents = "; ".join((error.diag.message_detail or "").splitlines())
        raise SchemaError(f"The environment stays, as {dependents}. Drop that first.") from None
