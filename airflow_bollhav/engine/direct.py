"""Run one unit with no state and no ledger, for notebooks and tests."""

import time
from contextlib import closing
from datetime import UTC, datetime

from airflow_bollhav.core.connections import Connections, EnvironmentConnections
from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.writing import clearing
from airflow_bollhav.engine.attempt import Attempt
from airflow_bollhav.engine.outcomes import Applied
from airflow_bollhav.engine.session import Session
from airflow_bollhav.engine.unit import write_and_check
from airflow_bollhav.engine.work import UnitContext, work_of
from airflow_bollhav.targets.protocol import Load


def load_directly(
    model: Model,
    interval: TZInterval | None,
    *,
    connections: Connections | None = None,
    now: datetime | None = None,
) -> Applied:
    """Errors are raised. Only a model in Postgres connects to a database."""
    connections = connections or EnvironmentConnections()
    run = ModelRun(
        model, interval, (interval,), now=now or datetime.now(UTC), connections=connections
    )
    started = time.monotonic()
    with Session(model, connections) as session:
        session.storage.prepare(run)
        load = Load(run, interval, clearing(model, rerun=True))
        with closing(session.storage.begin(load)) as write:
            unit = UnitContext(session, run, interval, write)
            receipt = write_and_check(unit, work_of(model), Attempt(), started)
            write.commit(receipt)
            session.end_transactions(commit=True)
    return Applied.of(receipt)
