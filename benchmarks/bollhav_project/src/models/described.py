"""The model that the variable MODEL describes, in the schema `rival`."""

import json
import os
from datetime import datetime

from bollhav.model import (
    Batch,
    Contract,
    Database,
    Model,
    Staging,
    State,
    Target,
    TimeChunking,
    WriteMode,
)
from bollhav.postgres import PostgresColumn, PostgresType

described = json.loads(os.environ["MODEL"])
model = Model(
    target=Target(
        name=described["name"],
        schema="rival",
        catalog="bench",
        database=Database.POSTGRES,
        write_mode=WriteMode[described["write_mode"]],
        staging=Staging() if described["staged"] else None,
        columns=[
            PostgresColumn(
                name=name,
                data_type=PostgresType[kind],
                nullable=nullable,
                partition_on=partition_on,
                unique=unique,
            )
            for name, kind, nullable, partition_on, unique in described["columns"]
        ],
    ),
    contract=Contract(*map(datetime.fromisoformat, described["bounds"])),
    batching=Batch(time=TimeChunking(chunk=described["chunk"])),
    state=State(),
)
