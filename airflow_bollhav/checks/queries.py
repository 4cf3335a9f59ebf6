"""Fill in the names and times that a check refers to."""

import re
from datetime import UTC

from airflow_bollhav.checks.rows import Rows
from airflow_bollhav.core.checks import Check, References, Sql
from airflow_bollhav.core.declaration import evolve
from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.errors import DefinitionError

_REF = r"""ref\(\s*(?P<quote>['"])(?P<table>.+?)(?P=quote)\s*\)"""
_PLACEHOLDER = re.compile(rf"\{{\{{\s*(?:{_REF}|(?P<word>this|since|until))\s*\}}\}}")


def resolve(check: Check, rows: Rows, interval: TZInterval | None) -> Check:
    def fill(found: re.Match[str]) -> str:
        if found["table"]:
            return rows.name_of(found["table"])
        if found["word"] == "this":
            return rows.own_name
        if interval is None:
            raise DefinitionError(f"It uses {found[0]}, but the rows have no interval. Remove it.")
        return rows.instant(getattr(interval, found["word"]).astimezone(UTC))

    if isinstance(check, Sql):
        return evolve(check, query=_PLACEHOLDER.sub(fill, check.query.rstrip("; \t\r\n")))
    if isinstance(check, References) and (found := re.search(_REF, check.to)):
        return evolve(check, to=found["table"])
    return check
