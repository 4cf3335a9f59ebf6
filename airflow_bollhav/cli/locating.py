"""The database of a project that the user is standing in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from airflow_bollhav.core.connections import Connections, EnvironmentConnections

if TYPE_CHECKING:
    from airflow_bollhav.core.model import Model


@contextmanager
def connections_for(
    models: Sequence["Model"], state_conn: str | None, *, found_here: bool
) -> Iterator[Connections]:
    """A project found without --models, and with no database set up, gets one of its own."""
    if found_here and not state_conn and not all(model.target.dsn_env_var for model in models):
        from airflow_bollhav.cli.layers import project_state

        with project_state(Path.cwd()) as connections:
            yield connections
    else:
        yield EnvironmentConnections(state_conn)
