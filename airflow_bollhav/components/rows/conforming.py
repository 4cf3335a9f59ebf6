"""Holding rows to a schema. pydantic judges the values, a whole column in each call."""

import reprlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from functools import cached_property
from typing import Annotated, Any

import pyarrow as pa
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from airflow_bollhav.components.annotations import without_none
from airflow_bollhav.components.class_settings import reason
from airflow_bollhav.components.errors import SchemaError
from airflow_bollhav.components.masking import logger
from airflow_bollhav.components.rows.schemas import column_type
from airflow_bollhav.components.rows.table import ABSENT, Column, Table, has_absent, values
from airflow_bollhav.core.postgres_types import TIME_TYPES, PostgresType
from airflow_bollhav.core.times import read_time
from airflow_bollhav.errors import SettingsError
from airflow_bollhav.targets.python_values import to_text

_types = pa.types
_EPOCH_DIGITS = 9
# For each Python type: the Arrow types that a cast turns into it exactly, or fails on.
_CASTS: dict[Any, tuple[Any, ...]] = {
    str: (pa.large_string(), _types.is_string, _types.is_large_string, _types.is_integer),
    int: (pa.int64(), _types.is_integer, _types.is_float64),
    float: (pa.float64(), _types.is_floating, _types.is_integer),
    bool: (pa.bool_(), _types.is_boolean),
    date: (pa.date32(), _types.is_date32, _types.is_string, _types.is_large_string),
}
_CONFIG_OF_VALUES = ("str_", "strict", "allow_inf_nan")


class Conformer:
    """Conforms one result, table by table, and counts its rows for the messages."""

    def __init__(self, schema: type[BaseModel], subject: str, *, strict: bool = False) -> None:
        schema.model_rebuild()
        self._schema, self._subject, self._strict = schema, subject, strict
        self._fields = {
            name: _Field(name, field, schema) for name, field in schema.model_fields.items()
        }
        self._rows_before = 0
        self._dropped: set[str] = set()
        hooks = schema.__pydantic_decorators__
        self._by_row = bool(
            hooks.field_validators
            or hooks.model_validators
            or hooks.validators
            or hooks.root_validators
            or schema.__pydantic_post_init__
            or any(
                each.default_factory_takes_validated_data for each in schema.model_fields.values()
            )
        )

    def __call__(self, table: Table) -> Table:
        found = {name: field.name_in(table) for name, field in self._fields.items()}
        if table.height:
            self._check_names(table, found)
        if self._by_row:
            columns = self._row_by_row(table, found)
        else:
            columns = {name: self._column(table, name, found[name]) for name in self._fields}
        self._rows_before += table.height
        return Table(columns, table.height)

    def _check_names(self, table: Table, found: dict[str, str | None]) -> None:
        schema = self._schema.__name__
        extra = sorted(table.columns.keys() - {*found.values(), *self._dropped})
        if extra and self._strict:
            raise SchemaError(
                f"{self._subject} has the columns {extra}, which {schema} lacks. Add them to it, "
                "or use the strategy RECONCILE."
            )
        if extra:
            logger.warning(
                "%s: dropped the columns %s, which %s lacks.", self._subject, extra, schema
            )
            self._dropped.update(extra)
        for name, given in found.items() if self._strict else ():
            column = table.columns[given] if given else [ABSENT]
            if self._fields[name].info.is_required() and has_absent(column):
                raise self._refusal(
                    column.index(ABSENT), name, f"is missing, and {schema} needs it."
                )

    def _column(self, table: Table, name: str, given: str | None) -> Column:
        field = self._fields[name]
        column = table.columns[given] if given else [ABSENT] * table.height
        if not isinstance(column, list) and (fitted := field.cast(column)) is not None:
            return fitted
        column = values(column)
        if has_absent(column):
            column = [field.filler() if each is ABSENT else each for each in column]
        with self._judging(name):
            return field.plain(field.adapter.validate_python(field.prepared(column)))

    def _row_by_row(self, table: Table, found: dict[str, str | None]) -> dict[str, Column]:
        """A schema's own validators may look across a row, so they get whole ones."""
        keeps_extra = self._schema.model_config.get("extra") != "forbid"
        columns = {
            k: v for k, v in table.columns.items() if keeps_extra and k not in found.values()
        }
        hooks = self._schema.__pydantic_decorators__
        early = [v.info for v in hooks.field_validators.values() if v.info.mode != "after"]
        raw = {name for info in early for name in info.fields}
        all_raw = "*" in raw or any(v.info.mode != "after" for v in hooks.model_validators.values())
        for name, field in self._fields.items():
            column = (
                values(table.columns[given]) if (given := found[name]) else [ABSENT] * table.height
            )
            if field.info.is_required() and field.nullable:
                column = [None if each is ABSENT else each for each in column]
            with self._judging(name):
                columns[given or name] = (
                    column if all_raw or name in raw else field.prepared(column)
                )
        with self._judging(None):
            rows = self._rows.validate_python(Table(columns, table.height).rows(), by_name=True)
        return {
            k: field.plain([getattr(row, k) for row in rows]) for k, field in self._fields.items()
        }

    @cached_property
    def _rows(self) -> TypeAdapter[Any]:
        return TypeAdapter(Annotated[list[self._schema], Field(fail_fast=True)])  # type: ignore[name-defined]

    @contextmanager
    def _judging(self, name: str | None) -> Iterator[None]:
        try:
            yield
        except _UnreadableError as error:
            raise self._refusal(error.index, name, f"holds {error}") from None
        except ValidationError as error:
            fault = error.errors()[0]
            index, *inside = fault["loc"]
            name = name or next(map(str, inside), None)
            if fault["input"] is None or (
                fault["type"] == "missing" and len(inside) < 2 and name in inside
            ):
                said = "is null or missing. Give it a default, or allow None in the schema."
            else:
                said = f"holds {reprlib.repr(fault['input'])}. {reason(error)}"
            raise self._refusal(int(index), name, said) from None

    def _refusal(self, index: int, name: str | None, fault: str) -> SchemaError:
        column = f", column {name!r}" if name else ""
        return SchemaError(f"{self._subject}: row {self._rows_before + index + 1}{column} {fault}")


class _UnreadableError(Exception):
    def __init__(self, index: int, fault: str) -> None:
        super().__init__(fault)
        self.index = index


class _Field:
    def __init__(self, name: str, info: FieldInfo, schema: type[BaseModel]) -> None:
        self.name, self.info, self._config = name, info, schema.model_config
        self._type, self.nullable = without_none(info.annotation)
        self._sql_type = column_type(info.annotation)
        constrained = info.metadata or "Annotated" in repr(info.annotation)
        self._is_bare = not (
            constrained or any(k.startswith(_CONFIG_OF_VALUES) for k in self._config)
        )

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        item: Any = self.info.rebuild_annotation()
        return TypeAdapter(Annotated[list[item], Field(fail_fast=True)], config=self._config)

    def name_in(self, table: Table) -> str | None:
        spellings = (self.info.validation_alias, self.name)
        return next((k for k in spellings if isinstance(k, str) and k in table.columns), None)

    def filler(self) -> Any:
        return None if self.info.is_required() else self.info.get_default(call_default_factory=True)

    def cast(self, array: pa.Array) -> pa.Array | None:
        """The array if Arrow alone can prove that it fits."""
        if not self._is_bare or (array.null_count and not self.nullable):
            return None
        if self._type is datetime and _types.is_timestamp(array.type):
            return array
        if self._sql_type is PostgresType.NUMERIC and _types.is_decimal(array.type):
            return array
        wanted, *sources = _CASTS.get(self._type, (None,))
        if any(is_kind(array.type) for is_kind in sources):
            with suppress(pa.ArrowInvalid):
                return array.cast(wanted)
        return None

    def prepared(self, column: list[Any]) -> list[Any]:
        """Make the conversions that pydantic lacks: anything to text, and any clear date."""
        if any(hasattr(each, "func") for each in self.info.metadata if "After" not in repr(each)):
            return column  # A validator of the user's wants the value as it came.
        kinds = set(map(type, column)) - {type(None), type(ABSENT)}
        if self._type is str and kinds - {str}:
            convert: Any = _as_text
        elif self._sql_type in TIME_TYPES and str in kinds:
            convert = _as_time
        else:
            return column
        converted: list[Any] = []
        try:
            for each in column:
                converted.append(each if each is None or each is ABSENT else convert(each))
        except (SettingsError, ValueError) as error:
            fault = f"{reprlib.repr(column[len(converted)])}: {error}"
            raise _UnreadableError(len(converted), fault) from None
        return converted

    def plain(self, column: list[Any]) -> list[Any]:
        """Nested models as dicts, and URLs and the like as text."""
        if self._sql_type is PostgresType.JSONB or (
            self._sql_type is PostgresType.TEXT and self._type is not str
        ):
            return list(self.adapter.dump_python(column, mode="json", warnings=False))
        return column


def _as_text(value: Any) -> Any:
    return value if isinstance(value, bytes) else to_text(value)


def _as_time(value: Any) -> Any:
    # pydantic reads all digits as seconds since 1970, which 20260102 is not.
    if not isinstance(value, str) or (
        len(value.partition(".")[0]) >= _EPOCH_DIGITS and value.replace(".", "", 1).isdigit()
    ):
        return value
    return read_time(value)
