"""The options for tidying an API's rows."""

from dataclasses import field
from typing import Any

from pydantic import NonNegativeInt
from pydantic.dataclasses import dataclass

from airflow_bollhav.core.declaration import CHECKED, Declaration


@dataclass(frozen=True, kw_only=True, config=CHECKED)
class Normalizer(Declaration):
    """The options apply in the order in which they are listed."""

    replace_empty_dicts: bool = False
    flatten_max_level: NonNegativeInt | None = 0
    flatten_separator: str = "_"
    replace_empty_strings: bool = False
    drop_na_columns: bool = False
    normalize_columns_names: bool = True
    column_overrides: dict[str, str] = field(default_factory=dict)
    snake_case_digits: bool = False
    fill_missing: bool = True

    def normalize(self, data: object) -> list[dict[str, Any]]:
        """The rows as an asset with this normalizer would have them."""
        from airflow_bollhav.components.rows.normalizing import normalize
        from airflow_bollhav.components.rows.table import joined, tables

        whole = joined(list(tables(data, "The data", cut_dicts=False)))
        return normalize(whole, self, "The data").rows()
