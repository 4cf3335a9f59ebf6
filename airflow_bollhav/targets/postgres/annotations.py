"""A table's comments and grants, and the record of which of them are ours to take back."""

from airflow_bollhav.core.model import Model
from airflow_bollhav.core.references import quoted, quoted_target
from airflow_bollhav.state.connection import SqlConnection
from airflow_bollhav.state.naming import state_schema
from airflow_bollhav.state.queries import as_json
from airflow_bollhav.targets.postgres.comments import Comments, apply_comments
from airflow_bollhav.targets.postgres.ddl import changing
from airflow_bollhav.targets.postgres.grants import Grant, apply_grants


def annotate(model: Model, database: SqlConnection) -> None:
    """The table or view exists, and the caller has claimed it."""
    target = model.target
    records, name = quoted(state_schema(target), "ledger_annotations"), quoted_target(target)
    # The name finds a table that was made anew, and the number one that was renamed.
    signs = f"name = {database.literal(name)}", f"relation = {database.literal(name)}::regclass"
    is_it, is_exact = " OR ".join(signs), " AND ".join(signs)
    # A load with no state, as in a notebook, has no such table.
    keeps_records = state_schema(target) in database.state_formats or database.value(
        f"SELECT to_regclass({database.literal(records)})"
    )
    grants: set[Grant] = set()
    comments: Comments = {}
    rows = []
    if keeps_records:
        rows = database.read(f"SELECT grants, comments, {is_exact} FROM {records} WHERE {is_it}")
    for granted, commented, _ in rows:
        grants.update((privilege, role) for privilege, role in granted)
        comments |= commented
    described = model.description or any(each.description for each in target.known_columns)
    if not (rows or described or target.grants):
        return
    with changing(model, database):
        ours = apply_grants(model, database, grants), apply_comments(model, database, comments)
    if keeps_records and (ours != (grants, comments) or not all(exact for *_, exact in rows)):
        database.later(f"DELETE FROM {records} WHERE {is_it}")
        if any(ours):
            table = database.literal(name)
            values = table, table, as_json(database, sorted(ours[0])), as_json(database, ours[1])
            database.later(f"INSERT INTO {records} VALUES ({', '.join(values)})")
