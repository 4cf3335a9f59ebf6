"""One Airflow DAG per tag in the models folder: `bollhav_ingest` and `bollhav_marts`."""

from airflow_bollhav import build_dags

# A day loads far faster than a task starts, so give each task a quarter of the year. Days
# still commit one by one.
globals().update(build_dags("models", max_tasks=4))
