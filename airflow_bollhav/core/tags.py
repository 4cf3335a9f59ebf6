"""The tags that a model declares, and those that it gets from its name."""

import re
from typing import Annotated

from pydantic import BeforeValidator
from pydantic.dataclasses import dataclass

from airflow_bollhav.core.declaration import CHECKED, Declaration
from airflow_bollhav.core.target import Target

TagSet = Annotated[
    frozenset[str], BeforeValidator(lambda tags: [tags] if isinstance(tags, str) else tags or ())
]
# As in bollhav, every capital starts a word, also within an acronym.
_PASCAL_WORD = re.compile(r"[A-Z][a-z]*|[a-z]+|\d+")


@dataclass(frozen=True, config=CHECKED)
class Tags(Declaration):
    """A model's own tags, and one switch for each automatic one."""

    tags: TagSet = frozenset()
    name_add_to_tags: bool = True
    schema_add_to_tags: bool = True
    catalog_add_to_tags: bool = True
    model_gets_all_tag: bool = True
    full_name_add_to_tags: bool = True
    fully_qualified_name_add_to_tags: bool = True
    unsnake_name_for_tags: bool = True
    unsnake_schema_for_tags: bool = True
    unsnake_catalog_for_tags: bool = True
    unpascal_name_for_tags: bool = False
    unpascal_schema_for_tags: bool = False
    unpascal_catalog_for_tags: bool = False
    suffix_add_to_tags: bool = True

    def for_target(self, target: Target) -> frozenset[str]:
        found = set(self.tags)
        for part in ("name", "schema", "catalog"):
            text = getattr(target, part) or ""
            if getattr(self, f"{part}_add_to_tags"):
                found.add(text)
            if getattr(self, f"unsnake_{part}_for_tags"):
                found.update(text.split("_"))
            if getattr(self, f"unpascal_{part}_for_tags"):
                found.update(word.lower() for word in _PASCAL_WORD.findall(text))
        if self.model_gets_all_tag:
            found.add("all")
        if self.full_name_add_to_tags and target.schema:
            found.add(f"{target.schema}.{target.name}")
        if self.fully_qualified_name_add_to_tags and target.catalog:
            found.add(target.declared_name)
        return frozenset(found - {""})
