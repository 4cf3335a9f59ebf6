"""Everything that a model file declares."""

from airflow_bollhav.core.batching import Batch, ChunkFix, ChunkFlex, Contract, TimeChunking
from airflow_bollhav.core.columns import sort_columns
from airflow_bollhav.core.curfew import Curfew
from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.model import Materialization, Model, Temporality
from airflow_bollhav.core.people import Contact, People
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.source_types import (
    SourceApi,
    SourceFile,
    SourceHardcoded,
    SourceModel,
    SourceSftp,
)
from airflow_bollhav.core.sources import Freshness, FreshnessScope, Source, UpstreamContract
from airflow_bollhav.core.state_options import State, StateBackend, StateMode
from airflow_bollhav.core.tags import Tags
from airflow_bollhav.core.target import Database, Staging, Target, WriteMode
from airflow_bollhav.errors import MissingSchemaSuffixError, ModelLockedError

__all__ = [
    "Batch",
    "ChunkFix",
    "ChunkFlex",
    "Contact",
    "Contract",
    "Curfew",
    "Database",
    "Freshness",
    "FreshnessScope",
    "Materialization",
    "MissingSchemaSuffixError",
    "Model",
    "ModelLockedError",
    "ModelRun",
    "People",
    "Source",
    "SourceApi",
    "SourceFile",
    "SourceHardcoded",
    "SourceModel",
    "SourceSftp",
    "Staging",
    "State",
    "StateBackend",
    "StateMode",
    "TZInterval",
    "Tags",
    "Target",
    "Temporality",
    "TimeChunking",
    "UpstreamContract",
    "WriteMode",
    "sort_columns",
]
