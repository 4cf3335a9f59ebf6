"""The column types that a first result stands for, where none are declared."""

import pyarrow as pa
from pyarrow import types

from airflow_bollhav.core.declaration import check_name
from airflow_bollhav.core.model import Model
from airflow_bollhav.errors import DataError, DefinitionError

_BY_TYPE = {
    **dict.fromkeys((pa.int8(), pa.uint8(), pa.int16()), "smallint"),
    **dict.fromkeys((pa.uint16(), pa.int32()), "integer"),
    **dict.fromkeys((pa.uint32(), pa.int64()), "bigint"),
    **dict.fromkeys((pa.float16(), pa.float32()), "real"),
    **dict.fromkeys((pa.binary(), pa.large_binary(), pa.binary_view()), "bytea"),
    pa.uint64(): "numeric",
    pa.float64(): "double precision",
    pa.bool_(): "boolean",
}
_BY_KIND = (
    (types.is_decimal, "numeric"),
    (types.is_date, "date"),
    (types.is_time, "time"),
    (types.is_duration, "interval"),
    (types.is_interval, "interval"),
    (types.is_fixed_size_binary, "bytea"),
    (types.is_nested, "jsonb"),
)
_EXTENSIONS = {"arrow.uuid": "uuid", "arrow.json": "jsonb"}


def types_of_frame(model: Model, batch: pa.RecordBatch) -> dict[str, str] | None:
    """`None` for an empty frame that does not know its own types."""
    if not batch.num_rows and any(map(types.is_null, batch.schema.types)):
        return None
    for name in batch.schema.names:
        try:
            check_name("column", name)
        except DefinitionError as error:
            raise DataError(f"{model.name}: {error}") from None
    return {field.name: _sql_type(field.type) for field in batch.schema}


def _sql_type(kind: pa.DataType) -> str:
    if isinstance(kind, pa.BaseExtensionType):
        return _EXTENSIONS.get(kind.extension_name) or _sql_type(kind.storage_type)
    if types.is_dictionary(kind):
        return _sql_type(kind.value_type)
    if types.is_timestamp(kind):
        return "timestamptz" if kind.tz else "timestamp"
    if (
        hasattr(kind, "value_type")
        and not types.is_map(kind)
        and not types.is_nested(kind.value_type)
    ):
        return f"{_sql_type(kind.value_type)}[]"
    return _BY_TYPE.get(kind) or next((sql for is_kind, sql in _BY_KIND if is_kind(kind)), "text")
