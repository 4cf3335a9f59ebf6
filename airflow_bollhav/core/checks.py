"""Declarations of data checks."""

from collections.abc import Iterable

from airflow_bollhav.errors import DefinitionError


def parse_checks(entries: Iterable[object]) -> list[object]:
    if list(entries):
        raise DefinitionError("Checks are not built yet. Remove checks=.")
    return []
