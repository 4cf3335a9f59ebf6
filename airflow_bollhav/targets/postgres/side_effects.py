"""What a DELETE sets off in a database that others have built on."""

from airflow_bollhav.core.model import Model
from airflow_bollhav.core.references import quoted, quoted_target
from airflow_bollhav.errors import SchemaError
from airflow_bollhav.state.connection import SqlConnection

_CASCADES = """
SELECT conname, conrelid::regclass::text, confrelid::regclass::text, conrelid = confrelid,
    CASE confdeltype WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' ELSE 'SET DEFAULT' END,
    ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY AS keys (attnum, place)
          JOIN pg_attribute USING (attnum) WHERE attrelid = conrelid ORDER BY place),
    ARRAY(SELECT attname::text FROM unnest(confkey) WITH ORDINALITY AS keys (attnum, place)
          JOIN pg_attribute USING (attnum) WHERE attrelid = confrelid ORDER BY place)
FROM pg_constraint
WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd') AND conparentid = 0 AND (
    confrelid = {table}::regclass OR confrelid IN (SELECT relid FROM pg_partition_tree({table}))
)
"""
_PUBLISHES_CHANGES = "SELECT FROM pg_publication WHERE pubdelete OR pubupdate LIMIT 1"
# Postgres refuses to delete from a published table whose rows it has no way to name.
_UNNAMED_ROWS = """
SELECT oid::regclass::text FROM pg_class
WHERE relkind = 'r'
    AND (oid = {table}::regclass OR oid IN (SELECT relid FROM pg_partition_tree({table})))
    AND relreplident = 'd' AND pg_has_role(relowner, 'USAGE')
    AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = oid AND indisprimary AND indimmediate)
"""


class Cascades:
    """The foreign keys by which removing the model's rows would change other rows."""

    def __init__(self, model: Model, database: SqlConnection) -> None:
        self._model, self._database = model, database
        self._keys: list[tuple[str, str, str, bool, str, list[str], list[str]]] | None = None

    def check_delete(self, condition: str) -> None:
        database = self._database
        if self._keys is None:
            table = database.literal(quoted_target(self._model.target))
            self._keys = database.fetch(_CASCADES.format(table=table))
        for name, child, parent, is_own, action, columns, referenced in self._keys:
            # The lock keeps a new child row from slipping in before the DELETE.
            database.later(f"SELECT FROM {parent} WHERE {condition} FOR UPDATE")
            children, parents = (", ".join(map(quoted, each)) for each in (columns, referenced))
            staying = f"({condition}) IS NOT TRUE AND " if is_own else ""
            if database.value(
                f"SELECT EXISTS (SELECT FROM {child} WHERE {staying}({children}) IN "
                f"(SELECT {parents} FROM {parent} WHERE {condition}))"
            ):
                raise SchemaError(
                    f"{self._model.name} reloads by deleting its old rows, which would change "
                    f"{child}, whose foreign key {name} says ON DELETE {action}. Make the model an "
                    "upsert, or that key NO ACTION DEFERRABLE INITIALLY DEFERRED."
                )


def replica_identity_changes(model: Model, database: SqlConnection) -> list[str]:
    if model.target.primary_key_columns or not database.read(_PUBLISHES_CHANGES):
        return []
    table = database.literal(quoted_target(model.target))
    found = database.fetch(_UNNAMED_ROWS.format(table=table))
    return [f"ALTER TABLE {name} REPLICA IDENTITY FULL" for (name,) in found]
