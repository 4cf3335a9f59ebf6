"""Sources, assets, connections and destinations, declared with decorators. See docs/components.md.

import airflow_bollhav.components as il
"""

from airflow_bollhav.components.assets import Asset
from airflow_bollhav.components.contexts import ExecutionContext, IOContext
from airflow_bollhav.components.credentials.connections import Connection, Renewal
from airflow_bollhav.components.credentials.oauth import (
    OAuthConnection,
    RefreshTokenOAuthConnection,
)
from airflow_bollhav.components.credentials.providers import OAuthConfig
from airflow_bollhav.components.credentials.settings import Config
from airflow_bollhav.components.dag import DAG, RunResult, RunStatus
from airflow_bollhav.components.decorators import (
    asset,
    config,
    connection,
    destination,
    schema,
    source,
)
from airflow_bollhav.components.destinations.base import Destination
from airflow_bollhav.components.destinations.csv_files import CSVDestination
from airflow_bollhav.components.destinations.database import DatabaseDestination, PartitionFilter
from airflow_bollhav.components.destinations.memory import MemoryDestination
from airflow_bollhav.components.destinations.postgres import PostgresDestination
from airflow_bollhav.components.errors import (
    AssetError,
    ConfigError,
    DataNotFoundError,
    PartitionError,
    SchemaError,
)
from airflow_bollhav.components.fields import (
    CronField,
    FetchField,
    InputField,
    JsonField,
    SecretField,
    SelectField,
    TextField,
    TimezoneField,
)
from airflow_bollhav.components.partitions import (
    TimeGranularity,
    TimePartition,
    TimePartitionConfig,
    TimePartitionWindow,
)
from airflow_bollhav.components.policies import MaterializationStrategy, Maturity, RetryPolicy
from airflow_bollhav.components.relations import Relation, Upstream
from airflow_bollhav.components.rows.normalizer import Normalizer
from airflow_bollhav.components.rows.schemas import Schema
from airflow_bollhav.components.sources import Source

__all__ = [
    "DAG",
    "Asset",
    "AssetError",
    "CSVDestination",
    "Config",
    "ConfigError",
    "Connection",
    "CronField",
    "DataNotFoundError",
    "DatabaseDestination",
    "Destination",
    "ExecutionContext",
    "FetchField",
    "IOContext",
    "InputField",
    "JsonField",
    "MaterializationStrategy",
    "Maturity",
    "MemoryDestination",
    "Normalizer",
    "OAuthConfig",
    "OAuthConnection",
    "PartitionError",
    "PartitionFilter",
    "PostgresDestination",
    "RefreshTokenOAuthConnection",
    "Relation",
    "Renewal",
    "RetryPolicy",
    "RunResult",
    "RunStatus",
    "Schema",
    "SchemaError",
    "SecretField",
    "SelectField",
    "Source",
    "TextField",
    "TimeGranularity",
    "TimePartition",
    "TimePartitionConfig",
    "TimePartitionWindow",
    "TimezoneField",
    "Upstream",
    "asset",
    "config",
    "connection",
    "destination",
    "schema",
    "source",
]
