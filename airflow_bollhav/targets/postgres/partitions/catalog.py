"""How a table is partitioned right now. Looking takes no lock on it."""

from dataclasses import dataclass

from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.references import quoted
from airflow_bollhav.state.connection import SqlConnection
from airflow_bollhav.state.queries import query
from airflow_bollhav.targets.postgres.partitions.keys import read_bounds

_MARK = "Partitioned by airflow-bollhav"
"""A comment on the table's row type, which tells our partitioning from its owner's."""


def partition_sql(name: str, /, **parts: object) -> str:
    return query(name, package=__package__, **parts)


def marking(database: SqlConnection, table: str) -> str:
    return f"COMMENT ON TYPE {table} IS {database.literal(_MARK)}"


@dataclass(frozen=True)
class Leaf:
    oid: int
    schema: str
    name: str
    span: TZInterval | None

    @property
    def quoted(self) -> str:
        return quoted(self.schema, self.name)


@dataclass(frozen=True)
class Partitioning:
    database: SqlConnection
    oid: int
    is_partitioned: bool
    column: str | None
    """Set if it is partitioned by the ranges of one column."""
    type: str | None
    owner: str
    is_ours: bool
    may_alter: bool

    @classmethod
    def of(cls, database: SqlConnection, schema: str, name: str) -> "Partitioning | None":
        """`None` if there is no such table."""
        texts = {"schema": schema, "name": name, "mark": _MARK}
        parts = {part: database.literal(text) for part, text in texts.items()}
        found = database.read(partition_sql("partition_key", **parts))
        return cls(database, *found[0]) if found else None

    def leaves(self) -> list[Leaf]:
        found = self.database.fetch(partition_sql("leaves", table=self.oid))
        return [Leaf(oid, schema, name, read_bounds(text)) for oid, schema, name, text in found]

    def is_unwatched(self, leaf: Leaf) -> bool:
        ask = partition_sql("is_unwatched", table=self.oid, leaf=leaf.oid)
        return bool(self.database.value(ask))
