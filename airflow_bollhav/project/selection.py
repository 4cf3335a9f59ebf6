"""Pick models by tag."""

from collections.abc import Sequence

from airflow_bollhav.core.declaration import suggest
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.tag_expression import TagFilter
from airflow_bollhav.errors import TagExpressionError


def select(models: Sequence[Model], tags: TagFilter | None) -> list[Model]:
    """The matches, in the order given. No match at all is taken for a mistake."""
    if tags is None:
        return list(models)
    if matches := [model for model in models if tags.matches(model.tags)]:
        return matches
    raise no_match(tags, {tag for model in models for tag in model.tags})


def no_match(tags: TagFilter, known: set[str]) -> TagExpressionError:
    for tag in tags.tags:
        if tag not in known:
            return TagExpressionError(f"No model has the tag {tag!r}.{suggest(tag, known)}")
    return TagExpressionError(f"No model matches {tags.slug.replace('_', ' ')}. Loosen the tags.")
