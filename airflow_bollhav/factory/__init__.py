"""DAGs, task groups, schedules and params, from models."""

from airflow_bollhav.project import aliasing

# A DAG file may import `execute` from a project that still says `from bollhav.model import ...`.
aliasing.install()
