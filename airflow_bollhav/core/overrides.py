"""A model as one run sees it: with the request's grid and suffixes."""

from datetime import datetime

from airflow_bollhav.core.declaration import evolve
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.request import Request
from airflow_bollhav.core.target import WEEKLY_APPENDIX


def with_overrides(
    model: Model, request: Request, now: datetime, *, weekly_appendix: bool = False
) -> Model:
    """`weekly_appendix` keeps bollhav's default, which gives a suffix a new schema each week."""
    target = evolve(
        model.target,
        schema_suffix=request.schema_suffix or model.target.schema_suffix,
        suffix=request.table_suffix or model.target.suffix,
        _named_at=now,
    )
    if target.schema_suffix_appendix is WEEKLY_APPENDIX and not weekly_appendix:
        target = evolve(target, schema_suffix_appendix=None)
    target.check_names()
    if model.batching is None:
        return evolve(model, target=target)
    changes = {
        "chunk": request.interval_override,
        "window": request.window_override,
        "lookback": request.lookback_override,
        "tz": request.timezone_override,
    }
    time = evolve(model.batching.time, **{k: v for k, v in changes.items() if v is not None})
    regridded = bool(request.interval_override or request.timezone_override)
    batching = evolve(model.batching, time=time)
    return evolve(model, target=target, batching=batching, _regridded=regridded)
