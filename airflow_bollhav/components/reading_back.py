"""An upstream's rows for the window that is being run, from where they are stored."""

from datetime import datetime

from airflow_bollhav.components.assets import Asset
from airflow_bollhav.components.contexts import IOContext
from airflow_bollhav.components.destinations.base import Rows
from airflow_bollhav.components.destinations.postgres_rows import select
from airflow_bollhav.components.errors import AssetError, DataNotFoundError
from airflow_bollhav.components.graph import Node, Wiring, name_of
from airflow_bollhav.components.masking import logger
from airflow_bollhav.components.models import is_timed
from airflow_bollhav.components.partitions import interval_of
from airflow_bollhav.components.relations import Upstream
from airflow_bollhav.core.declaration import evolve
from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.references import is_enforced
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.target import DEFAULT_SCHEMA


def read_back(node: Node, wiring: Wiring, run: ModelRun, reader: IOContext) -> Upstream:
    name, model = name_of(node), run.model
    # As with ref(), an upstream moves with the run's schema suffix if it is gated.
    [source] = [each for each in model.upstream if each.name == name]
    moves = bool(model.target.schema_suffix) and is_enforced(model, source)
    schema = node.dataset if isinstance(node, Asset) else node.target.schema
    if moves:
        schema = model.target.suffixed(schema or DEFAULT_SCHEMA)
    window = reader.window if is_timed(node) else None
    try:
        if isinstance(node, Model):
            return Upstream(
                node, _of_model(node, schema if moves else None, interval_of(window), run)
            )
        if node not in wiring.stores:
            raise AssetError(
                f"{reader} reads {name}, which has no destination to be read from. Give it, or "
                "its source, destinations=."
            )
        context = IOContext(
            node, window, metadata=reader.metadata, dataset=schema, connections=run.connections
        )
        return Upstream(node, wiring.stores[node].read(context))
    except DataNotFoundError as absent:
        logger.warning("%s reads %s, and finds nothing: %s", reader, name, absent)
        return Upstream(node)


def _of_model(model: Model, schema: str | None, interval: TZInterval | None, run: ModelRun) -> Rows:
    target = model.target
    if target.in_postgres:
        moved = evolve(target, schema=schema, schema_suffix="") if schema else target
        return select(moved, interval, run.connections, model.zone)

    import polars as pl

    from airflow_bollhav.targets.lake import open_table

    if schema:
        mine = run.model.target
        names = ("schema_suffix", "schema_suffix_appendix", "_named_at")
        target = evolve(target, **{name: getattr(mine, name) for name in names})
    table = open_table(target, run.connections)
    if not table.exists():
        raise DataNotFoundError(f"{table.location} does not exist yet.")
    frame = table.to_polars()
    if interval and (name := target.time_column):
        kind, column = frame.collect_schema()[name], pl.col(name)
        if not kind.is_temporal():
            raise AssetError(
                f"{model.name} is partitioned by {name!r}, which holds no time. Read it in data()."
            )
        local = interval.in_zone(model.zone)
        bounds: list[datetime] = [local.since, local.until]
        if getattr(kind, "time_zone", None):
            column, bounds = column.dt.convert_time_zone("UTC"), [interval.since, interval.until]
        else:
            column, bounds = column.cast(pl.Datetime), [b.replace(tzinfo=None) for b in bounds]
        frame = frame.filter(column.is_between(bounds[0], bounds[1], closed="left"))
    rows: Rows = frame.collect().to_dicts()
    if not rows:
        raise DataNotFoundError(f"{table.location} has no rows there.")
    return rows
