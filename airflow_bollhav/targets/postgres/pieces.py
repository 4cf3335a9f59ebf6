"""Check a batch against the table and the interval, and encode it for COPY."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from airflow_bollhav.targets.postgres import encoding
from airflow_bollhav.targets.postgres.bounds import first_outside
from airflow_bollhav.targets.postgres.layout import Column, Layout, check_known
from airflow_bollhav.targets.postgres.refusals import outside, refuse_value
from airflow_bollhav.targets.postgres.rules import Rules
from airflow_bollhav.targets.postgres.values import fit
from airflow_bollhav.targets.python_values import UnfitValueError


@dataclass(frozen=True)
class Piece:
    """The data of one COPY."""

    arrays: dict[str, pa.Array]
    layout: Layout
    rows_before: int
    is_binary: bool
    is_numbered: bool
    """Whether each row ends with its number, by which the last row of a key wins."""
    data: bytes


@dataclass
class Encoder:
    rules: Rules
    layout: Layout
    may_be_binary: bool
    rows_before: int

    def pieces(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Piece]:
        for batch in batches:
            names = batch.schema.names
            check_known(self.rules.model, names, self.layout)
            if batch.num_rows:
                self.rules.check_present(names)
                yield self._encode(dict(zip(names, batch.columns, strict=True)), batch.num_rows)
                self.rows_before += batch.num_rows

    def _encode(self, given: dict[str, pa.Array], rows: int) -> Piece:
        def each(
            arrays: dict[str, pa.Array], step: Callable[[pa.Array, Column], pa.Array]
        ) -> dict[str, pa.Array]:
            done = {}
            for name, array in arrays.items():
                try:
                    done[name] = step(array, self.layout[name])
                except UnfitValueError as unfit:
                    row, value = self.rows_before + unfit.index + 1, _show(given[name], unfit.index)
                    raise refuse_value(self.rules.model, name, row, value, str(unfit)) from None
            return done

        fitted = each(given, self._fit)
        binary = self.may_be_binary and all(
            encoding.is_binary(array, self.layout[name]) for name, array in fitted.items()
        )
        fields = [*each(fitted, encoding.binary_field if binary else encoding.text_field).values()]
        if numbered := bool(self.rules.key):
            numbers = pa.arange(self.rows_before, self.rows_before + rows)
            fields.append(numbers if binary else numbers.cast(pa.large_string()))
        data = encoding.binary_rows(fields) if binary else encoding.text_rows(fields)
        return Piece(fitted, self.layout, self.rows_before, binary, numbered, data)

    def _fit(self, array: pa.Array, column: Column) -> pa.Array:
        rules = self.rules
        array = fit(array, column)
        if array.null_count and (fault := rules.null_faults.get(column.name)):
            raise UnfitValueError(fault, pc.index(array.is_null(), True).as_py())
        if rules.bounds and column.name == rules.time_column:
            index = first_outside(array, rules.bounds, column.zone)
            if index is not None:
                raise UnfitValueError(outside(rules.model, rules.bounds), index)
        return array


def _show(array: pa.Array, index: int) -> object:
    try:
        return array[index].as_py()
    except (ValueError, OverflowError):
        return None
