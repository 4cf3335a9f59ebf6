"""A model's gates as plain data, since the triggerer imports no model files."""

from datetime import timedelta
from typing import Any

from airflow_bollhav.core.batching import Batch, TimeChunking
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.references import is_enforced
from airflow_bollhav.core.source_types import SourceModel
from airflow_bollhav.core.sources import Freshness, Source
from airflow_bollhav.core.state_options import State
from airflow_bollhav.core.target import Target
from airflow_bollhav.core.times import read_zone, zone_name


def to_outline(model: Model, state_conn_id: str | None) -> dict[str, Any]:
    target = model.target
    return {
        "target": {
            "name": target.name,
            "schema": target.schema,
            "catalog": target.catalog,
            "dsn_env_var": state_conn_id or target.dsn_env_var,  # A gate reads only state.
            # With their appendixes spelled out, so that the clock cannot change them.
            "suffix": target.name_resolved[len(target.name) + 1 :],
            "schema_suffix": target.suffixed("")[1:],
            "schema_suffix_appendix": None,
        },
        "chunk": model.batching and model.batching.time.chunk,
        "zone": zone_name(model.zone),
        "gates": [
            {
                "name": source.name,
                "contract": str(source.contract),
                "reads_back": source.reads_back,
                "freshness": source.freshness
                and [source.freshness.within.total_seconds(), str(source.freshness.scope)],
            }
            for source in model.upstream
            if is_enforced(model, source)
        ],
    }


def from_outline(outline: dict[str, Any]) -> Model:
    def source(freshness: list[Any] | None, **gate: Any) -> Source:
        fresh = Freshness(timedelta(seconds=freshness[0]), freshness[1]) if freshness else None
        return Source(type=SourceModel(), freshness=fresh, **gate)

    chunk = outline["chunk"]
    return Model(
        Target(**outline["target"]),
        batching=Batch(TimeChunking(chunk, tz=read_zone(outline["zone"]))) if chunk else None,
        state=State(),
        upstream=[source(**gate) for gate in outline["gates"]],
    )
