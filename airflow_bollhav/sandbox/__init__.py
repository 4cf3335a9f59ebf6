"""A private Postgres and a private Airflow, on loopback, that leave no process behind."""
