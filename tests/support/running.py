"""Run models in the test's process, and look at what state says."""

from datetime import UTC, datetime

from airflow_bollhav.core.connections import EnvironmentConnections
from airflow_bollhav.core.references import quoted
from airflow_bollhav.core.request import Request
from airflow_bollhav.engine.outcomes import Failed
from airflow_bollhav.engine.runner import run_models
from airflow_bollhav.state.naming import state_schema, state_table


def at(text):
    """A time from ISO text, in UTC unless it has an offset."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def try_run(*models, now=None, state=None, execute=None, **request):
    """Each model's result. `state` names the state connection; the rest is the request."""
    return run_models(
        models,
        Request(**request),
        now=at(now) if isinstance(now, str) else now,
        connections=EnvironmentConnections(state),
        execute=execute,
    )


def run(*models, **options):
    """The outcomes of all models, in order. The first error is raised."""
    results = try_run(*models, **options)
    for result in results:
        failures = [each.error for each in result.outcomes if isinstance(each, Failed)]
        if error := result.error or next(iter(failures), None):
            raise error
    return [outcome for result in results for outcome in result.outcomes]


def state_table_of(model):
    return quoted(state_schema(model.target), state_table(model.target))


def statuses(database, model):
    return database.column(f"SELECT status FROM {state_table_of(model)} ORDER BY since")
