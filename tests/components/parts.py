"""Small declarations that several test files share."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import airflow_bollhav.components as il
from airflow_bollhav.components.discovery import declared_models
from airflow_bollhav.core.connections import EnvironmentConnections

JAN_1, JAN_2, JAN_3 = (date(2026, 1, day) for day in (1, 2, 3))
DAILY = il.TimePartitionConfig(column="day")
WINDOWED = il.TimePartitionConfig(column="day", allow_window=True)


def giving(data, key="things", **options):
    """An asset class that returns `data`, or what `data(context)` does."""

    @il.asset(key=key, **options)
    def things(context):
        return data(context) if callable(data) else data

    return things


def stored(asset, *window, destination=None):
    window = il.TimePartitionWindow(window[0], window[-1]) if window else None
    return (destination or asset.destinations[0]).read(il.IOContext(asset, window))


def discover(*values):
    return declared_models([(value, Path("models/a.py")) for value in values])


def models_of(*values):
    models, problems = discover(*values)
    assert not problems
    return models


@dataclass(frozen=True)
class Door(EnvironmentConnections):
    """Stands in for Airflow's connections and its log masker."""

    known: dict = field(default_factory=dict)
    hidden: set = field(default_factory=set)

    def fields(self, name):
        return self.known.get(name)

    def hide(self, secret):
        self.hidden.add(secret)
