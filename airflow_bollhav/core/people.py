"""Who answers for a model."""

from dataclasses import field

from pydantic.dataclasses import dataclass

from airflow_bollhav.core.declaration import CHECKED, Declaration


@dataclass(frozen=True, config=CHECKED)
class Contact(Declaration):
    name: str
    email: str | None = None


@dataclass(frozen=True, config=CHECKED)
class People(Declaration):
    owners: list[Contact] = field(default_factory=list)
    creators: list[Contact] = field(default_factory=list)
    maintainers: list[Contact] = field(default_factory=list)
