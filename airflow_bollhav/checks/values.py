"""Bring a check's values to the type of its column, so that every engine compares alike."""

import math
import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from enum import Enum
from typing import Any

from pydantic import TypeAdapter

from airflow_bollhav.core.checks import AcceptedValues, Check, InRange
from airflow_bollhav.core.declaration import evolve, suggest
from airflow_bollhav.core.times import as_instant, read_time
from airflow_bollhav.errors import DefinitionError


class Kind(Enum):
    INTEGER = "whole numbers"
    DECIMAL = "decimal numbers"
    SINGLE = "32-bit floats"
    DOUBLE = "floats"
    TEXT = "text"
    BOOLEAN = "booleans"
    DATE = "dates"
    LOCAL_TIME = "times with no zone"
    INSTANT = "times"
    NULL = "only nulls"
    OTHER = "values with no common order"


def bind(check: Check, columns: Mapping[str, Kind], zone: tzinfo) -> Check:
    """The check as it applies to these columns."""
    for name in check.reads:
        if name not in columns:
            raise DefinitionError(f"There is no column {name!r}.{suggest(name, columns)}")
    if isinstance(check, AcceptedValues):
        kind = columns[check.column]
        values = [_as(kind, value, zone) for value in check.values if value is not None]
        if kind is Kind.INTEGER:
            values = [int(value) for value in values if value == int(value)]
        return evolve(check, values=tuple(values))
    if isinstance(check, InRange):
        kind = columns[check.column]
        if kind is Kind.OTHER:
            raise DefinitionError(f"{check.column!r} holds {kind.value}. Use a sql check.")
        return evolve(
            check,
            min=_bound(kind, check.min, zone, math.ceil),
            max=_bound(kind, check.max, zone, math.floor),
        )
    return check


def _bound(kind: Kind, value: object, zone: tzinfo, inward: Any) -> Any:
    if value is None:
        return None
    return inward(_as(kind, value, zone)) if kind is Kind.INTEGER else _as(kind, value, zone)


def _as(kind: Kind, value: object, zone: tzinfo) -> Any:
    try:
        match kind:
            case Kind.INTEGER | Kind.DECIMAL:
                return TypeAdapter(Decimal).validate_python(str(value))
            case Kind.SINGLE | Kind.DOUBLE:
                return float(str(value))
            case Kind.BOOLEAN:
                return TypeAdapter(bool).validate_python(value)
            case Kind.INSTANT:
                return as_instant(read_time(value), zone)
            case Kind.LOCAL_TIME:
                return _local(read_time(value), zone)
            case Kind.DATE:
                return _local(read_time(value), zone).date()
    except ValueError:
        raise DefinitionError(f"The column holds {kind.value}, and {value!r} is not one.") from None
    return str(value).lower() if isinstance(value, bool) else str(value)


def _local(moment: datetime, zone: tzinfo) -> datetime:
    return moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment


def age(newest: object, moment: datetime, zone: tzinfo) -> timedelta:
    """How old a value is at `moment`. A date or a month ages by whole days, from its start."""
    value = newest if isinstance(newest, date) else _read_date(newest)
    if isinstance(value, datetime):
        return as_instant(moment, zone) - as_instant(value, zone)
    return moment.astimezone(zone).date() - value


def _read_date(value: object) -> date:
    # pandas turns whole numbers into floats as soon as one is missing.
    text = re.sub(r"^(\d+)\.0*$", r"\1", str(value).strip())
    if month := re.fullmatch(r"(\d{4})-?(\d\d)", text):
        text = f"{month[1]}-{month[2]}-01"
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise DefinitionError(
            "Its newest value is no date, time, YYYYMM, YYYYMMDD or ISO text. Convert the column."
        ) from None
    return moment if moment.tzinfo or moment.time() != time() else moment.date()
