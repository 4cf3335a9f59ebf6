"""Checks as SQL: the part that Postgres and Spark have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from airflow_bollhav.checks.rows import SAMPLE_SIZE
from airflow_bollhav.checks.values import Kind
from airflow_bollhav.core.checks import (
    AcceptedValues,
    Check,
    Fresh,
    InRange,
    NotNull,
    References,
    Sql,
    Unique,
)


class QueriedRows(ABC):
    own_name: str

    @property
    @abstractmethod
    def columns(self) -> Mapping[str, Kind]: ...

    @abstractmethod
    def name_of(self, table: str) -> str: ...

    @abstractmethod
    def _quote(self, name: str) -> str: ...

    @abstractmethod
    def _literal(self, value: object, kind: Kind) -> str: ...

    @abstractmethod
    def _as_text(self, expression: str) -> str:
        """The expression as text that sorts by its bytes."""

    @abstractmethod
    def _has_nan(self, kind: Kind) -> bool: ...

    @abstractmethod
    def _first_row(self, select: str) -> Sequence[Any]: ...

    @abstractmethod
    def _dicts(self, select: str) -> list[dict[str, Any]]: ...

    def instant(self, moment: datetime) -> str:
        return self._literal(moment, Kind.INSTANT)

    def summarise(self, checks: Sequence[Check]) -> Sequence[Any]:
        measures = [
            f"max({self._ordered(check.column)})"
            if isinstance(check, Fresh)
            else f"count(*) FILTER (WHERE {self._offends(check)})"
            for check in checks
        ]
        listed = ", ".join(f"{each} AS m{n}" for n, each in enumerate(["count(*)", *measures]))
        return self._first_row(f"SELECT {listed} FROM {self.own_name} AS u")

    def count(self, check: Check) -> int:
        if isinstance(check, Unique) and len(check.columns) == 1:
            # Postgres sorts one column several times faster than it groups by it.
            key = self._key(check)
            different = f"count(DISTINCT {key}) + least(count(*) - count({key}), 1)"
            select = f"SELECT count(*) - ({different}) FROM {self.own_name} AS u"
        elif isinstance(check, Unique):
            keys = f"SELECT count(*) AS n FROM {self.own_name} AS u GROUP BY {self._key(check)}"
            select = f"SELECT coalesce(sum(n - 1), 0) FROM ({keys} HAVING count(*) > 1) AS k"
        else:
            select = f"SELECT count(*) FROM ({self._offenders(check)}\n) AS o"
        return int(self._first_row(select)[0])

    def sample(self, check: Check) -> list[dict[str, Any]]:
        return self._dicts(f"SELECT * FROM ({self._offenders(check)}\n) AS o LIMIT {SAMPLE_SIZE}")

    def _offenders(self, check: Check) -> str:
        if isinstance(check, Sql):
            return check.query
        if isinstance(check, Unique):
            copies = f"count(*) OVER (PARTITION BY {self._key(check)}) AS bollhav_copies"
            return (
                f"SELECT {', '.join(map(self._quote, self.columns))} "
                f"FROM (SELECT u.*, {copies} FROM {self.own_name} AS u) AS c "
                "WHERE bollhav_copies > 1"
            )
        return f"SELECT u.* FROM {self.own_name} AS u WHERE {self._offends(check)}"

    def _offends(self, check: Check) -> str:
        if isinstance(check, NotNull):
            return " OR ".join(f"{self._value(name)} IS NULL" for name in check.columns)
        if isinstance(check, References):
            known = " AND ".join(f"{self._value(name)} IS NOT NULL" for name in check.columns)
            same = " AND ".join(
                f"p.{self._quote(theirs)} = u.{self._quote(ours)}" for ours, theirs in check.pairs
            )
            parent = f"SELECT 1 FROM {self.name_of(check.to)} AS p WHERE {same}"
            return f"{known} AND NOT EXISTS ({parent})"
        assert isinstance(check, AcceptedValues | InRange)
        value, kind = self._ordered(check.column), self.columns[check.column]
        if isinstance(check, InRange):
            bounds = ("<", check.min), (">", check.max)
            return " OR ".join(
                f"{value} {sign} {self._literal(at, kind)}" for sign, at in bounds if at is not None
            )
        listed = ", ".join(self._literal(each, kind) for each in check.values)
        return f"{value} NOT IN ({listed})" if listed else f"{value} IS NOT NULL"

    def _key(self, check: Unique) -> str:
        return ", ".join(map(self._value, check.columns))

    def _value(self, name: str) -> str:
        column, kind = f"u.{self._quote(name)}", self.columns[name]
        return f"nullif({column}, {self._literal('NaN', kind)})" if self._has_nan(kind) else column

    def _ordered(self, name: str) -> str:
        as_text = self.columns[name] in (Kind.TEXT, Kind.NULL, Kind.OTHER)
        return self._as_text(self._value(name)) if as_text else self._value(name)
