"""Airflow's connections and task context, in the engine's terms."""

from airflow_bollhav.hooks.bollhav import BollhavHook

__all__ = ["BollhavHook"]
