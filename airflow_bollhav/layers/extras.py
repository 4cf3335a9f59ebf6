"""Engines are optional, and imported when a job first needs one."""

from importlib import import_module
from typing import Any

from airflow_bollhav.errors import SettingsError


def import_extra(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise SettingsError(
            f"This job needs {error.name}, which is not installed. Run: "
            f"pip install 'airflow-bollhav[{extra}]'"
        ) from None
