"""A model's tasks: set it up, run its intervals, and announce what landed."""

from airflow_bollhav.operators.intervals import IntervalOperator
from airflow_bollhav.operators.publish import PublishOperator
from airflow_bollhav.operators.setup import AssetSetupOperator

__all__ = ["AssetSetupOperator", "IntervalOperator", "PublishOperator"]
