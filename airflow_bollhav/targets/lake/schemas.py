"""The columns of a table, and how a result's columns join them."""

from collections.abc import Callable, Iterable
from datetime import tzinfo
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from airflow_bollhav.core.columns import PostgresColumn
from airflow_bollhav.errors import DataError

TEXT = pa.large_string()
_DECLARED = {
    ("SMALLINT", "INT2", "INTEGER", "INT", "INT4"): pa.int32(),
    ("BIGINT", "INT8"): pa.int64(),
    ("REAL", "FLOAT4"): pa.float32(),
    ("DOUBLE PRECISION", "FLOAT8", "FLOAT"): pa.float64(),
    ("BOOLEAN", "BOOL"): pa.bool_(),
    ("BYTEA",): pa.large_binary(),
    ("DATE",): pa.date32(),
    ("TIMESTAMP", "TIMESTAMP WITHOUT TIME ZONE"): pa.timestamp("us"),
    ("TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE"): pa.timestamp("us", "UTC"),
    ("TEXT[]",): pa.large_list(TEXT),
}


def declared_schema(columns: Iterable[PostgresColumn]) -> pa.Schema:
    return pa.schema((column.name, _declared_type(column)) for column in columns)


def _declared_type(column: PostgresColumn) -> pa.DataType:
    if column.data_type in ("NUMERIC", "DECIMAL"):
        digits = (column.precision, column.scale or 0) if column.precision else (38, 9)
        return pa.decimal128(*digits)
    return next((kind for names, kind in _DECLARED.items() if column.data_type in names), TEXT)


def plain(schema: pa.Schema) -> pa.Schema:
    """One spelling for types that Parquet stores alike, with no metadata and nothing required."""
    return pa.schema((each.name, _mapped(each.type, _plain)) for each in schema)


def stored_type(kind: pa.DataType, *, portable: bool) -> pa.DataType:
    """The type for a new column. `portable` keeps to those that Delta and Iceberg both have."""

    def stored(leaf: pa.DataType) -> pa.DataType:
        if pa.types.is_timestamp(leaf):
            return pa.timestamp("us", "UTC" if portable and leaf.tz else leaf.tz)
        if portable and pa.types.is_integer(leaf):
            bits = leaf.bit_width + pa.types.is_unsigned_integer(leaf)
            return pa.int32() if bits <= 32 else pa.int64()
        return TEXT if pa.types.is_null(leaf) else leaf

    return _mapped(kind, stored)


def merged(first: pa.Schema, *others: pa.Schema) -> pa.Schema:
    """All their columns, each with the first type that it was given."""
    fields: dict[str, pa.Field] = {}
    for schema in (first, *others):
        for each in schema:
            fields.setdefault(each.name, each)
    return pa.schema(fields.values())


def makes_folders(kind: pa.DataType) -> bool:
    """Times and fractions would make a folder for nearly every row."""
    return kind in (TEXT, pa.bool_(), pa.date32()) or pa.types.is_integer(kind)


def cast_exactly(values: Any, kind: pa.DataType, zone: tzinfo) -> Any:
    """Raises one of Arrow's errors if a value would change. Times with no zone are in `zone`."""
    given = values.type
    if pa.types.is_temporal(given) and pa.types.is_temporal(kind):
        had, wanted = getattr(given, "tz", None), getattr(kind, "tz", None)
        name = getattr(zone, "key", None) or pa.lib.tzinfo_to_string(zone)
        if wanted and not had:
            values = pc.assume_timezone(values.cast(pa.timestamp("us")), name, ambiguous="latest")
        elif had and not wanted:
            values = pc.local_timestamp(values.cast(pa.timestamp(given.unit, name)))
    fractional = pa.types.is_floating(given) or pa.types.is_integer(given)
    if fractional and pa.types.is_decimal(kind):
        return values.cast(TEXT).cast(kind)  # The direct cast rounds in silence.
    cast = values.cast(kind)
    # These two casts drop a time of day, or a number's size, in silence.
    may_drop = kind in (pa.date32(), pa.bool_()) and given not in (TEXT, pa.null())
    if may_drop and not cast.cast(values.type).equals(values):
        raise pa.ArrowInvalid("a value would change")
    return cast


def unfit(model_name: str, column: str, given: object, wanted: object) -> DataError:
    given, wanted = (str(kind).replace("large_", "") for kind in (given, wanted))
    return DataError(
        f"{model_name}: column {column!r} is stored as {wanted}, which cannot hold the result's "
        f"{given} values exactly. Convert or round them, or reload the table with another type."
    )


def _plain(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    if kind in (pa.string(), pa.string_view()):
        return TEXT
    return pa.large_binary() if kind in (pa.binary(), pa.binary_view()) else kind


def _mapped(kind: pa.DataType, leaf: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    if pa.types.is_map(kind):
        return pa.map_(_mapped(kind.key_type, leaf), _mapped(kind.item_type, leaf))
    if pa.types.is_struct(kind):
        return pa.struct((each.name, _mapped(each.type, leaf)) for each in kind)
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return pa.large_list(_mapped(kind.value_type, leaf))
    return leaf(kind)
