from airflow_bollhav import build_dags

globals().update(build_dags("models"))
