"""Fill in `{{ since }}`, `{{ until }}`, `{{ this }}` and `{{ ref(name) }}` in a query."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from airflow_bollhav.core.model import Model
from airflow_bollhav.core.references import quoted_target
from airflow_bollhav.errors import DefinitionError

if TYPE_CHECKING:
    from jinja2 import Template

# Postgres spells nested arrays '{{1,2},{3,4}}', so braces alone do not make a template.
_USES_TEMPLATE = re.compile(r"\{\{-?\s*[A-Za-z_]\w*\s*(\(|\||-?\}\})|\{%-?\s*[a-z]+\b.*?%\}", re.S)


def render_query(model: Model, since: datetime | None, until: datetime | None) -> str:
    text: str = model.query
    if not _USES_TEMPLATE.search(text):
        return text
    from jinja2 import TemplateError

    names: dict[str, object] = {"this": quoted_target(model.target), "ref": model.ref}
    if since and until:
        names |= {"since": _literal(since), "until": _literal(until)}
    try:
        return _compile(text).render(names)
    except TemplateError as error:
        bounds = "since and until" if since else "(with batching or a contract begin) since, until"
        raise DefinitionError(
            f"{model.name}: its query cannot be filled in: {error}. It may use this, "
            f"ref('schema.table') and {bounds}; put other braces in {{% raw %}}...{{% endraw %}}."
        ) from None


def _literal(moment: datetime) -> str:
    return f"'{moment.astimezone(UTC).isoformat()}'::timestamptz"


@lru_cache(maxsize=256)
def _compile(text: str) -> "Template":
    from jinja2 import Environment, StrictUndefined

    return Environment(undefined=StrictUndefined).from_string(text)
