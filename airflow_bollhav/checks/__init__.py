"""Run a model's checks on the rows that a unit wrote."""

from airflow_bollhav.checks.evaluation import enforce, evaluate

__all__ = ["enforce", "evaluate"]
