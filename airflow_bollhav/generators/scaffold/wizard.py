"""Ask what a new project is to be."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from airflow_bollhav.errors import SettingsError
from airflow_bollhav.generators.scaffold.answers import (
    ARCHITECTURES,
    PRESETS,
    Answers,
    read_layers,
)
from airflow_bollhav.layers.spark_session import TARGETS

T = TypeVar("T")

_ARCHITECTURES = {
    **{name: ", ".join(("flatfile", *layers)) for name, layers in ARCHITECTURES.items()},
    "custom": "flatfile, then layers that you name",
    "models": "no layers: Python models, loaded into Postgres by interval",
}
_ENGINES = {
    "pyspark": "Iceberg tables; needs Java",
    "pandas": "Parquet files",
    "polars": "Parquet files; nothing more to install",
}
_ENVIRONMENTS = {
    "terminal": "bollhav run",
    "notebook": "adds a Jupyter notebook",
    "airflow": "adds a DAG file",
    "databricks-jobs": "adds a bundle with a task for each layer",
}


def ask() -> Answers | None:
    """`None` stands for plain models."""
    architecture = _choose("Architecture", _ARCHITECTURES, "medallion")
    if architecture == "models":
        return None
    layers = ARCHITECTURES.get(architecture) or _ask(
        "Your layers, in order", "staging, marts", read_layers
    )
    engine = _choose("Engine", _ENGINES, "polars")
    profile = "local"
    if engine == "pyspark":
        profile = _choose("Spark profile", dict.fromkeys(TARGETS, ""), profile)
    environment = _choose("Execution environment", _ENVIRONMENTS, "terminal")
    _console().print()
    ml = _ask("Add an ML training layer? yes or no", "no", _read_yes)
    return Answers(layers, engine, environment, profile, ml)


def _choose(question: str, choices: Mapping[str, str], default: str) -> str:
    console, width = _console(), max(map(len, choices))
    numbered = {str(number): name for number, name in enumerate(choices, 1)}
    console.print(Text(f"\n{question}", "bold"))
    for number, name in numbered.items():
        console.print(
            Text(f"  {number}", "cyan"), name.ljust(width), Text(f" {choices[name]}", "dim")
        )

    def read(text: str) -> str:
        word = numbered.get(text, text.lower())
        if len(found := [name for name in choices if name.startswith(word)]) == 1:
            return found[0]
        raise SettingsError(f"Give a number from 1 to {len(choices)}, or a name from the list.")

    return _ask("Number or name", default, read)


def _read_yes(text: str) -> bool:
    if text.lower() not in ("y", "yes", "n", "no"):
        raise SettingsError("Answer yes or no.")
    return text.lower().startswith("y")


def _ask(question: str, default: str, read: Callable[[str], T]) -> T:
    console = _console()
    while True:
        try:
            typed = console.input(Text.assemble(question, (f" [{default}]", "cyan"), ": "))
        except EOFError:
            console.print()
            raise SettingsError(
                "The input ended before the last question, so nothing was written. To skip the "
                f"questions, give --preset with one of {', '.join(PRESETS)}."
            ) from None
        try:
            return read(typed.strip() or default)
        except SettingsError as error:
            console.print(Text(str(error), "red"))


def _console() -> Console:
    return Console(highlight=False, markup=False, soft_wrap=True)
