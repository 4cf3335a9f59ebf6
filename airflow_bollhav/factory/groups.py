"""Which models go into which DAG."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from airflow_bollhav.core.model import Model
from airflow_bollhav.core.tag_expression import TagFilter, parse_tags
from airflow_bollhav.errors import SettingsError
from airflow_bollhav.factory.options import TagGroup

Groups = str | TagGroup | Sequence[str | TagGroup] | None
UNTAGGED = "untagged"


@dataclass(frozen=True)
class Group:
    name: str
    models: list[Model]
    tags: TagFilter | None = None
    options: dict[str, Any] = field(default_factory=dict)


def form_groups(models: Sequence[Model], groups: Groups) -> list[Group]:
    if groups is None:
        return _by_own_tag(models)

    def matching(tags: TagFilter) -> list[Model]:
        return [model for model in models if tags.matches(model.tags)]

    formed = []
    for group in [groups] if isinstance(groups, str | TagGroup) else groups:
        if isinstance(group, TagGroup):
            tags = parse_tags(group.tags)
            formed.append(Group(group.name or tags.slug, matching(tags), tags, group.options))
        elif isinstance(group, str):
            formed += [Group(each.slug, matching(each), each) for each in parse_tags(group).groups]
        else:
            raise SettingsError(f"groups holds {group!r}. Give tag expressions or TagGroups.")
    return formed


def _by_own_tag(models: Sequence[Model]) -> list[Group]:
    declared = {tag for model in models for tag in model.own_tags}
    members = defaultdict(list)
    for model in models:
        for tag in declared & model.tags or [UNTAGGED]:
            members[tag].append(model)
    return [Group(tag, members[tag]) for tag in sorted(members)]
