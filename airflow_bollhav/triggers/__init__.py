"""Waiting in the triggerer, where it holds no worker slot."""

from airflow_bollhav.triggers.contracts import ContractTrigger

__all__ = ["ContractTrigger"]
