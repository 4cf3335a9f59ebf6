"""Whether and how a model's progress is recorded."""

from pydantic.dataclasses import dataclass

from airflow_bollhav.core.declaration import CHECKED, Choice, Declaration


class StateBackend(Choice):
    POSTGRES = "postgres"


class StateMode(Choice):
    AUTO = "auto"
    DISCOVER = "discover"
    BULLDOZER = "bulldozer"
    TORCH = "torch"

    @property
    def redoes(self) -> bool:
        return self in (StateMode.BULLDOZER, StateMode.TORCH)


@dataclass(frozen=True, config=CHECKED)
class State(Declaration):
    """Record each unit. `mode` applies to a run that has a window and names no mode itself."""

    backend: StateBackend = StateBackend.POSTGRES
    mode: StateMode | None = None
    allow_concurrent_runs: bool = True
