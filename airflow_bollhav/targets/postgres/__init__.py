"""Tables and views in Postgres."""

from airflow_bollhav.targets.postgres.storage import PostgresStorage

__all__ = ["PostgresStorage"]
