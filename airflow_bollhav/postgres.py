"""Columns, types and indexes of Postgres targets."""

from airflow_bollhav.core.columns import PostgresColumn, PostgresIndex
from airflow_bollhav.core.postgres_types import PostgresType

__all__ = ["PostgresColumn", "PostgresIndex", "PostgresType"]
