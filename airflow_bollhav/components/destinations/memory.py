"""A destination for notebooks and tests."""

from copy import deepcopy

from airflow_bollhav.components.contexts import IOContext
from airflow_bollhav.components.destinations.base import Destination, Rows
from airflow_bollhav.components.errors import DataNotFoundError
from airflow_bollhav.components.partitions import TimePartition

_store: dict[tuple[str, str, TimePartition | None], Rows] = {}


class MemoryDestination(Destination):
    """All instances share one store, which lasts as long as the process."""

    @classmethod
    def clear(cls) -> None:
        _store.clear()

    def write_partition(
        self, context: IOContext, partition: TimePartition | None, data: Rows
    ) -> None:
        _store[context.dataset, context.table, partition] = deepcopy(data)

    def read_partition(self, context: IOContext, partition: TimePartition | None) -> Rows:
        if (place := (context.dataset, context.table, partition)) not in _store:
            raise DataNotFoundError(f"{context} is not in memory. Materialize it first.")
        return deepcopy(_store[place])

    def partition_row_counts(self, context: IOContext) -> dict[str, int]:
        return {
            partition.key: len(rows)
            for (dataset, table, partition), rows in _store.items()
            if partition and (dataset, table) == (context.dataset, context.table)
        }
