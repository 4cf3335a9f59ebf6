"""The models that the step in MODELS describes."""

import json
import os
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bollhav.model import (
    Batch,
    ChunkFix,
    ChunkFlex,
    Contract,
    Curfew,
    Database,
    Freshness,
    Materialization,
    Model,
    Source,
    SourceFile,
    SourceModel,
    Staging,
    State,
    Tags,
    Target,
    Temporality,
    TimeChunking,
    UpstreamContract,
    WriteMode,
)
from bollhav.postgres import PostgresColumn, PostgresType


def target(spec):
    key = {spec["key"]: True, "nullable": False} if "key" in spec else {}
    columns = [
        PostgresColumn(name="n", data_type=PostgresType.BIGINT, **key),
        PostgresColumn(name="at", data_type=PostgresType.TIMESTAMPTZ, partition_on=True, **key),
        PostgresColumn(name="Note", data_type=PostgresType.VARCHAR, length=20),
        PostgresColumn(name="_price", data_type=PostgresType.NUMERIC, precision=8, scale=2),
    ]
    return Target(
        name=spec["name"],
        schema=spec.get("schema", "lake"),
        catalog="demo",
        database=Database.POSTGRES,
        columns=columns,
        write_mode=WriteMode[spec.get("write_mode", "APPEND")],
        staging=Staging() if spec.get("staged") else None,
        truncate_table=spec.get("truncate", False),
    )


def contract(spec):
    zone = ZoneInfo(spec.get("contract_zone", spec.get("zone", "UTC")))
    return Contract(
        **{
            bound: datetime.fromisoformat(spec[bound]).replace(tzinfo=zone)
            for bound in ("begin", "end")
            if bound in spec
        }
    )


def batching(spec):
    time = TimeChunking(
        chunk=spec["chunk"],
        latest_window=spec.get("window"),
        tz=ZoneInfo(spec.get("zone", "UTC")),
        lookback=spec.get("lookback"),
        flexibility=ChunkFlex() if spec.get("flexible") else ChunkFix(),
    )
    return Batch(time=time, retries=spec.get("retries"))


def sources(spec):
    fresh = Freshness(within=timedelta(hours=1)) if spec.get("fresh") else None
    gated = [
        Source(name, type=SourceModel(), contract=UpstreamContract[level], freshness=fresh)
        for name, level in spec.get("on", {}).items()
    ]
    return gated + [Source(name, type=SourceFile(path=name)) for name in spec.get("files", [])]


def model(spec):
    view = spec.get("view")
    return Model(
        target=target(spec),
        contract=contract(spec),
        batching=batching(spec) if "chunk" in spec else None,
        temporality=Temporality.TEMPORAL
        if spec.keys() & {"begin", "chunk"}
        else Temporality.TIMELESS,
        materialization=Materialization.VIEW if view else Materialization.TABLE,
        query_builder="SELECT 1 AS n" if view else None,
        state=State(**spec.get("state", {})) if spec.get("stateful", True) else None,
        tagging=Tags(**spec.get("tagging", {}), tags=set(spec.get("own_tags", ()))),
        tags=set(spec["tags"]) if "tags" in spec else None,
        upstream=sources(spec),
        curfew=Curfew.work_hours() if spec.get("curfew") else None,
    )


models = [model(spec) for spec in json.loads(os.environ["MODELS"])]
