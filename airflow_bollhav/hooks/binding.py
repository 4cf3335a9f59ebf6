"""A model together with the options that its tasks share."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

from airflow_bollhav.core.declaration import evolve
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.references import is_enforced, registered_name
from airflow_bollhav.core.sources import Source


@dataclass(frozen=True)
class Surroundings:
    """What the factory knows of the rest of a model's DAG."""

    models: Sequence[Model]
    peers: Collection[str]
    """Its upstreams in this DAG, whose tasks have ended before its own begin."""
    fed_by: Collection[str]
    """The Assets that start this DAG and that the model depends on, directly or not."""
    reloads: bool


@dataclass(frozen=True, kw_only=True)
class Binding:
    model: Model
    execute: Callable[..., object] | None
    state_conn_id: str | None
    max_tasks: int
    wait_timeout: timedelta
    poll_interval: timedelta
    surroundings: Surroundings | None


def in_environment(model: Model, schema_suffix: str | None) -> Model:
    """The model under a DAG's own schema suffix."""
    if not schema_suffix:
        return model
    target = evolve(model.target, schema_suffix=schema_suffix)
    moved = evolve(model, target=target)
    undated(moved).target.check_names()
    return moved


def undated(model: Model) -> Model:
    """The model with no date in its names, which is how its Asset knows it."""
    target = evolve(model.target, schema_suffix_appendix=None, suffix_appendix=None)
    return evolve(model, target=target)


def asset_name(model: Model) -> str:
    return f"bollhav.{undated(model).target.full_name}"


def upstream_asset_name(model: Model, source: Source) -> str:
    moves = is_enforced(model, source)
    return f"bollhav.{registered_name(undated(model), source) if moves else source.name}"
