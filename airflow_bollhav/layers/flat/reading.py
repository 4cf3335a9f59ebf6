"""One file being read: what the config says of it, and how to report on it."""

import logging
from dataclasses import dataclass, field

from airflow_bollhav.errors import DataError
from airflow_bollhav.layers.keys import FileOptions

log = logging.getLogger(__name__)

MISSING = ("NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "None", "NaN", "nan")


@dataclass
class Reading:
    location: str
    options: FileOptions
    normalize: bool = False
    """The config's `normalize_values`. Without it, jobs get the text that they were written for."""
    blanks_in_text: bool = False
    """`NA` and the like are missing values in every column, as pandas has it."""
    quotes_mean_text: bool = False
    """As in JSON, where `"12"` is not a number."""
    separator: str | None = None
    """Set once it is known. A workbook has none."""
    has_spaces: bool = True
    """One look at a file's bytes can spare each of its columns a search for padding."""
    repaired: bool = False
    """Set once the rows differ from what a plain CSV reader would give."""
    blank_columns: list[str] = field(default_factory=list)
    """Set to those that have no value, and so no type of their own."""

    def refusal(self, fault: str, option: str | None = None) -> DataError:
        return DataError(self._sentence(fault, option))

    def warn(self, fault: str, option: str | None = None) -> None:
        log.warning("%s", self._sentence(fault, option))

    def doubt(self, fault: str, option: str) -> None:
        """Stop if the project wants its values normalized, and otherwise go on as written."""
        if self.normalize:
            raise self.refusal(fault, option)
        self.warn(fault, option)

    def _sentence(self, fault: str, option: str | None) -> str:
        entry = f"{{path: {self.options.path}, {option}}}"
        return f"{self.location} {fault}" + (f"\nIn input_tables, write {entry}." if option else "")
