"""Compare the declared keys and indexes with the live ones. Those of users are left alone."""

from dataclasses import dataclass
from typing import Literal

from airflow_bollhav.core.declaration import MAX_NAME_BYTES
from airflow_bollhav.core.history import VALID_FROM
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.references import quoted, quoted_target
from airflow_bollhav.core.target import Target, WriteMode
from airflow_bollhav.errors import SchemaError
from airflow_bollhav.state.connection import SqlConnection
from airflow_bollhav.targets.postgres.layout import listed
from airflow_bollhav.targets.postgres.names import told_apart

_Kind = Literal["PRIMARY KEY", "UNIQUE", "UNIQUE INDEX", "INDEX"]
_INDEXES = """
SELECT relname,
       CASE WHEN indisprimary THEN 'PRIMARY KEY'
            WHEN EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype = 'u')
            THEN 'UNIQUE' WHEN indisunique THEN 'UNIQUE INDEX' ELSE 'INDEX' END,
       ARRAY(SELECT coalesce(attname::text, '')
             FROM unnest(indkey) WITH ORDINALITY AS keys (number, place)
             LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number
             WHERE place <= indnkeyatts ORDER BY place),
       NOT indimmediate
FROM pg_index JOIN pg_class ON oid = indexrelid
WHERE indrelid = {table}::regclass AND indisvalid AND indpred IS NULL
"""


@dataclass(frozen=True)
class _Index:
    name: str
    kind: _Kind
    columns: list[str]
    deferrable: bool = False

    @property
    def is_constraint(self) -> bool:
        return not self.kind.endswith("INDEX")

    def serves_as(self, wanted: "_Index") -> bool:
        if wanted.kind == "INDEX":
            return self.columns == wanted.columns
        is_enough = (
            self.kind == "PRIMARY KEY" if wanted.kind == "PRIMARY KEY" else self.kind != "INDEX"
        )
        return is_enough and set(self.columns) == set(wanted.columns)


def index_changes(model: Model, database: SqlConnection) -> list[str]:
    target, table = model.target, quoted_target(model.target)
    if not (declared := _wanted(target)):
        return []
    live = [_Index(*row) for row in database.read(_INDEXES.format(table=database.literal(table)))]
    upserts = target.write_mode is WriteMode.UPSERT_NO_DELETE
    key = {column.name for column in target.merge_key_columns} if upserts else None
    for each in live:
        if each.deferrable and set(each.columns) == key:
            raise SchemaError(
                f"{model.name} upserts on the key {each.name}, which is DEFERRABLE, and Postgres "
                "cannot upsert on such a key. Drop that constraint, and the next run adds its own."
            )
    statements, planned = [], set[str]()
    for wanted in declared:
        if any(each.serves_as(wanted) for each in live):
            continue
        other_name = told_apart(wanted.name, target.name_resolved)
        for each in live:
            if each.name in (wanted.name, other_name) or each.kind == wanted.kind == "PRIMARY KEY":
                raise _in_the_way(model, each, wanted)
        # Index names are shared by a whole schema, which may hold this table's suffixed twin.
        is_free = len(wanted.name.encode()) <= MAX_NAME_BYTES and not database.value(
            f"SELECT to_regclass({database.literal(quoted(target.schema_resolved, wanted.name))})"
        )
        name, columns = wanted.name if is_free else other_name, listed(wanted.columns)
        if name in planned:
            continue
        planned.add(name)
        statements.append(
            f"ALTER TABLE {table} ADD CONSTRAINT {quoted(name)} {wanted.kind} ({columns})"
            if wanted.is_constraint
            else f"CREATE {wanted.kind} {quoted(name)} ON {table} ({columns})"
        )
    return statements


def _wanted(target: Target) -> list[_Index]:
    table, partition = target.name_resolved, target.partitioned_by
    primary_key = [column.name for column in target.primary_key_columns]
    unique = [column.name for column in target.unique_columns]
    if target.write_mode is WriteMode.HISTORY:
        primary_key, unique = (key and [*key, VALID_FROM] for key in (primary_key, unique))
    indexes = [
        _Index(f"{table}_pkey", "PRIMARY KEY", primary_key),
        _Index(f"{table}_uq", "UNIQUE", unique),
        *(
            _Index(index.name, "UNIQUE INDEX" if index.unique else "INDEX", index.columns)
            for index in target.indexes
        ),
        _Index(f"{table}_{partition}_idx", "INDEX", [partition] if partition else []),
    ]
    return [index for index in indexes if index.columns]


def _in_the_way(model: Model, live: _Index, wanted: _Index) -> SchemaError:
    drop = (
        f"ALTER TABLE {quoted_target(model.target)} DROP CONSTRAINT {quoted(live.name)}"
        if live.is_constraint
        else f"DROP INDEX {quoted(model.target.schema_resolved, live.name)}"
    )
    return SchemaError(
        f"{model.name} declares {wanted.kind} ({', '.join(wanted.columns)}), but its table has "
        f"{live.kind} ({', '.join(live.columns)}). Change the model back or, if you mean it, "
        f"run:\n{drop};"
    )
