"""Waiting for upstream contracts."""

from airflow_bollhav.sensors.contracts import ContractSensor

__all__ = ["ContractSensor"]
