"""The columns that a table or a query has right now."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from airflow_bollhav.core.declaration import suggest
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.references import quoted
from airflow_bollhav.core.sql_text import one_statement
from airflow_bollhav.errors import DataError
from airflow_bollhav.state.connection import Connection, Row, SqlConnection
from airflow_bollhav.values.column_types import WITH_SECONDS, ColumnType

_HEADER = 4  # Postgres adds this to the modifier of numerics and strings.
_TYPES = """
SELECT CASE WHEN base.typnamespace = 'pg_catalog'::regnamespace THEN base.typname ELSE '' END,
       base.oid <> t.oid, format_type(t.oid, modifier), format_type(t.oid, -1), 1::money::text
FROM unnest('{oids}'::oid[], '{modifiers}'::int[]) WITH ORDINALITY AS asked(oid, modifier, place)
JOIN pg_type t USING (oid)
JOIN pg_type base ON base.oid = CASE t.typcategory WHEN 'A' THEN t.typelem ELSE t.oid END
ORDER BY place
"""
_FIRST_USER_TYPE = 16384
_BUILT_IN: WeakKeyDictionary[Connection, dict[tuple[int, int], Row]] = WeakKeyDictionary()
"""By number and modifier. A connection passes from model to model, and these never change."""


@dataclass(frozen=True, kw_only=True)
class LiveColumn(ColumnType):
    name: str
    sql_type: str
    unsized_type: str
    one_in_money: str
    """Shows the decimal mark and places of the session's currency."""


Layout = dict[str, LiveColumn]


class Layouts:
    """Asks Postgres each time, so that a table altered between units is never misread.

    The question is an empty SELECT, which rides with the statements already queued. It also
    locks out ALTER TABLE until the transaction ends.
    """

    def __init__(self, model: Model, database: SqlConnection) -> None:
        self._model = model
        self._database = database
        self._known: dict[tuple[tuple[bytes | None, int, int], ...], Layout] = {}
        self.last_asked = "", 0
        """The relation, and its number if it is a table."""

    def of(self, relation: str) -> Layout:
        only = "" if relation.startswith("(") else "ONLY "  # Or each partition would be locked.
        result = self._database.execute(f"SELECT * FROM {only}{relation} LIMIT 0").pgresult
        assert result is not None
        self.last_asked = relation, result.ftable(0) if result.nfields else 0
        fields = tuple(
            (result.fname(place), result.ftype(place), result.fmod(place))
            for place in range(result.nfields)
        )
        if fields not in self._known:
            self._known[fields] = self._look_up(fields)
        return self._known[fields]

    def _look_up(self, fields: tuple[tuple[bytes | None, int, int], ...]) -> Layout:
        types = self._types([(oid, modifier) for _, oid, modifier in fields])
        layout: Layout = {}
        for (raw_name, _, modifier), found in zip(fields, types, strict=True):
            name = (raw_name or b"").decode(self._database.conn.info.encoding)
            if name in layout:
                raise DataError(
                    f"{self._model.name}: its query has the column {name!r} twice. Rename one."
                )
            base, is_array, sql_type, unsized_type, one_in_money = found
            layout[name] = LiveColumn(
                base,
                is_array,
                **_sizes(base, modifier),
                zone=self._model.zone,
                name=name,
                sql_type=sql_type,
                unsized_type=unsized_type,
                one_in_money=one_in_money,
            )
        return layout

    def _types(self, asked: list[tuple[int, int]]) -> list[Row]:
        built_in = _BUILT_IN.setdefault(self._database.conn, {})
        if all(each in built_in for each in asked):
            return [built_in[each] for each in asked]
        oids, modifiers = ("{" + ",".join(str(each[i]) for each in asked) + "}" for i in (0, 1))
        found = self._database.fetch(_TYPES.format(oids=oids, modifiers=modifiers))
        # How money is spelled can change with a setting.
        for each, row in zip(asked, found, strict=True):
            if each[0] < _FIRST_USER_TYPE and row[0] != "money":
                built_in[each] = row
        return found


def _sizes(base: str, modifier: int) -> dict[str, Any]:
    if modifier < 0:
        return {}
    if base in WITH_SECONDS:
        return {"second_digits": min(6, modifier & 0xFFFF)}
    size = modifier if base in ("bit", "varbit") else modifier - _HEADER
    if base == "numeric":  # The scale is 11 bits with a sign.
        return {"digits": (size >> 16, ((size & 0x7FF) ^ 0x400) - 0x400)}
    return {"length": size} if base else {}


def check_known(model: Model, names: Iterable[str], layout: Layout) -> None:
    for name in names:
        if name not in layout:
            raise DataError(
                f"{model.name}: its result has the column {name!r}, which the table lacks. "
                f"Add it to the target's columns, or leave it out.{suggest(name, layout)}"
            )


def bare_query(select: str) -> str:
    """Without the semicolon that people end it with, and with any last comment closed."""
    return one_statement(select, "The query")


def subquery(select: str) -> str:
    return f"({bare_query(select)}) AS result"


def listed(names: Iterable[str]) -> str:
    return _listed(tuple(names))


@lru_cache(maxsize=256)
def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(map(quoted, names))
