"""Give a table the partitioning that its model now declares, moving no row.

Postgres cannot partition a table that exists. So a new one takes its name and all that is
attached to that, and the old one becomes its first partition or, if it is empty, goes.
"""

import re
from dataclasses import replace
from datetime import UTC, timedelta

from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.references import quoted
from airflow_bollhav.errors import SchemaError
from airflow_bollhav.targets.postgres.exchange import dependents, readers
from airflow_bollhav.targets.postgres.exchange.attachments import (
    Attachments,
    copy_comments,
    index_statement,
)
from airflow_bollhav.targets.postgres.exchange.relations import CatalogRelation, refusing
from airflow_bollhav.targets.postgres.names import unique_name
from airflow_bollhav.targets.postgres.partitions.catalog import (
    Partitioning,
    marking,
    partition_sql,
)
from airflow_bollhav.targets.postgres.partitions.upkeep import LIKE_PARENT
from airflow_bollhav.targets.postgres.tables import PostgresTable


def misarranged(table: PostgresTable) -> Partitioning | None:
    """Its layout, if that is not the model's. A model that says nothing leaves an owner's be."""
    target = table.model.target
    relation = table.relation() if table.model.is_table else None
    if not (relation and (target.partitioned or relation.kind == "p")):
        return None
    if not (found := Partitioning.of(table.database, table.schema, target.name_resolved)):
        return None
    differs = found.column != target.time_column if target.partitioned else found.is_ours
    return found if differs else None


def partitioning_misfit(table: PostgresTable) -> str | None:
    found, target = misarranged(table), table.model.target
    if not (found and found.is_partitioned) or table.holds_rows() is False:
        return None
    how = f"by {found.column!r}" if found.column else "in another way"
    wanted = f"partitions by {target.time_column!r}" if target.partitioned else "no partitioned="
    return f"has {wanted}, but its table is partitioned {how}, and holds rows."


def rearrange(table: PostgresTable) -> None:
    """In the caller's transaction, with none of the model's units running."""
    database, target = table.database, table.model.target
    column = target.time_column if target.partitioned else None
    old = CatalogRelation.find(database, table.schema, target.name_resolved)
    if not old or (column and column not in old.column_types()):
        return  # This setup adds the column, and the next one partitions by it.
    table.claim()
    readers.lock_all(database, [*dependents.views_on(old, set()), old])
    _check(table, old, column)
    views = [dependents.definition(view) for view in dependents.views_on(old, set())]
    attachments, indexes = Attachments.of(old), old.fetch("indexes_and_constraints")
    with refusing(f"{old} cannot be partitioned anew"):
        attachments.take_off(old)
        new, old = _succeed(old, column)
        for name, is_constraint, definition, _ in indexes:
            database.later(index_statement(new, name, is_constraint, definition))
        copy_comments(old, new)
        for view in views:
            database.later(view)
        if database.fetch(f"SELECT FROM {old.quoted} LIMIT 1"):
            _keep_as_partition(table, old)
        else:
            database.execute(f"DROP TABLE {old.quoted}")
        attachments.put_on(new)


def _check(table: PostgresTable, old: CatalogRelation, column: str | None) -> None:
    database, name = table.database, table.model.name
    if misfit := partitioning_misfit(table):
        raise SchemaError(f"{name} {misfit} Run once with the state mode torch.")
    found = [f"the {what}" for (what,) in old.fetch("fixtures") if what != "partitioning"]
    found += [
        f"the identity column {each!r}" for each, _, is_identity in _sequences(old) if is_identity
    ]
    if found:
        raise SchemaError(
            f"{name} has a new partitioned=, which needs a new table, and {' and '.join(found)} "
            "cannot follow to that. Change the model back, or drop that, run, and create it anew."
        )
    if not column:
        return
    if not re.fullmatch(r"date|timestamp.*zone", kind := old.column_types()[column]):
        raise SchemaError(f"{name} is partitioned by {column!r}, which is {kind}. Give it times.")
    if database.fetch(
        f"SELECT FROM {old.quoted} WHERE isfinite({quoted(column)}) IS NOT TRUE LIMIT 1"
    ):
        raise SchemaError(
            f"{name} cannot be partitioned, as some of its rows have no time in {column!r}. Fill "
            "that in or, if the rows may go, run once with the state mode torch."
        )
    ask = partition_sql("keys_without", table=old.oid, column=database.literal(column))
    if drops := [drop for (drop,) in database.fetch(ask)]:
        raise SchemaError(
            f"{name} cannot be partitioned, as its table has a key without {column!r}, which "
            "Postgres could no longer hold it to. If that key may go, run:\n" + "\n".join(drops)
        )


def _succeed(old: CatalogRelation, column: str | None) -> tuple[CatalogRelation, CatalogRelation]:
    """A new table under the old one's name, and that one under another."""
    database, sequences = old.database, _sequences(old)
    moved = replace(old, name=unique_name("bollhav_"))
    for (index,) in database.fetch(
        f"SELECT indexrelid::regclass::text FROM pg_index WHERE indrelid = {old.oid}"
    ):
        database.later(f"ALTER INDEX {index} RENAME TO {quoted(unique_name(old.name + '_'))}")
    by = (
        f" PARTITION BY RANGE ({quoted(column)}); {marking(database, old.quoted)}" if column else ""
    )
    database.later(
        f"ALTER TABLE {old.quoted} RENAME TO {quoted(moved.name)}; "
        f"CREATE TABLE {old.quoted} (LIKE {moved.quoted} {LIKE_PARENT} INCLUDING COMMENTS){by}; "
        f"ALTER TABLE {old.quoted} OWNER TO {old.owner}"
    )
    for name, sequence, _ in sequences:
        database.later(f"ALTER SEQUENCE {sequence} OWNED BY {old.quoted}.{quoted(name)}")
    new = CatalogRelation.find(database, old.schema, old.name)
    assert new
    return new, moved


def _keep_as_partition(table: PostgresTable, old: CatalogRelation) -> None:
    database, partitions = table.database, table.partitions()
    assert partitions
    key = partitions.key
    [ends] = database.fetch(f"SELECT min({key.of_row()}), max({key.of_row()}) FROM {old.quoted}")
    first, last = (each.astimezone(UTC) for each in ends)
    span = key.rounded(partitions.grid.widen(TZInterval(first, last + timedelta(microseconds=1))))
    assert span
    name = partitions.free_name(span)
    database.execute(
        f"ALTER TABLE {old.quoted} RENAME TO {quoted(name)}; ALTER TABLE {table.name} "
        f"ATTACH PARTITION {quoted(old.schema, name)} {key.bounds(span)}"
    )


def _sequences(table: CatalogRelation) -> list[tuple[str, str, bool]]:
    name = table.database.literal(table.quoted)
    return table.database.fetch(partition_sql("sequences", table=table.oid, quoted=name))
