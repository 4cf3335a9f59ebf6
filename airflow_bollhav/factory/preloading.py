"""Load once, in the process that tasks are forked from, what each would load for itself."""

from importlib import import_module
from typing import Any

from airflow.sdk import Param
from pydantic.dataclasses import is_pydantic_dataclass, rebuild_dataclass

from airflow_bollhav.core.cron import parse_cron
from airflow_bollhav.core.declaration import Declaration
from airflow_bollhav.core.sql_text import sql_tokens
from airflow_bollhav.core.tag_expression import parse_tags
from airflow_bollhav.sql_files.keys import MODEL_KEYS

_FOR_ANY_MODEL = (
    "airflow_bollhav.factory.build",
    "airflow_bollhav.model",
    "airflow_bollhav.postgres",
    "airflow_bollhav.core.templates.sandbox",
    "airflow_bollhav.targets.postgres.storage",
    "airflow_bollhav.checks.in_postgres",
    "yaml",
)
_FOR_FRAMES = ("airflow_bollhav.targets.postgres.batches", "airflow_bollhav.values.frames")


def preload() -> None:
    """Call it in `airflow_local_settings.py`. It opens no connection and reads no model."""
    for module in (*_FOR_ANY_MODEL, *_FOR_FRAMES):
        import_module(module)
    # Each of these builds something on first use. Polars is left out: its threads do not fork.
    parse_tags("[all]")
    parse_cron("@daily")
    sql_tokens("SELECT 1")
    import_module("airflow_bollhav.core.templates.sandbox").compiled("{{ ref('model') }}", "")
    Param("", type=["null", "string"]).resolve()
    _build_validators(Declaration)
    for key in MODEL_KEYS.values():
        _ = key.adapter
    import_module("pyarrow").array([])  # This imports pandas, if that is installed.


def _build_validators(kind: Any) -> None:
    if is_pydantic_dataclass(kind):
        rebuild_dataclass(kind, raise_errors=False)
    for each in kind.__subclasses__():
        _build_validators(each)
