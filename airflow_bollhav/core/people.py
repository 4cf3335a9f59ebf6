"""Who answers for a model."""

from dataclasses import field
from typing import Annotated

from pydantic import BeforeValidator
from pydantic.dataclasses import dataclass

from airflow_bollhav.core.declaration import CHECKED, Declaration


@dataclass(frozen=True, config=CHECKED)
class Contact(Declaration):
    name: str
    email: str | None = None


Contacts = Annotated[list[Contact], BeforeValidator(lambda given: given or [])]


@dataclass(frozen=True, config=CHECKED)
class People(Declaration):
    owners: Contacts = field(default_factory=list)
    creators: Contacts = field(default_factory=list)
    maintainers: Contacts = field(default_factory=list)
