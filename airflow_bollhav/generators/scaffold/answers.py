"""What a new project is to be: the wizard's answers, or a preset's."""

import re
from dataclasses import dataclass

from airflow_bollhav.core.declaration import suggest
from airflow_bollhav.errors import SettingsError

MAX_LAYERS = 20
MAX_LAYER_NAME = 40
ML_LAYER = "ml"

ARCHITECTURES = {
    "flat": ("bronze",),
    "medallion": ("bronze", "silver", "gold"),
    "diamond": ("bronze", "silver", "gold", "diamond"),
}

# The config's own sections, the layer that the last question adds, and the tag of every model.
_RESERVED = ("configs", "layers", ML_LAYER, "all")


@dataclass(frozen=True)
class Answers:
    layers: tuple[str, ...]
    """Those after `flatfile`, which every project has."""
    engine: str
    environment: str = "terminal"
    spark_profile: str = "local"
    ml: bool = False


PRESETS: dict[str, Answers | None] = {
    "minimal": Answers(ARCHITECTURES["flat"], "pandas"),
    "medallion": Answers(ARCHITECTURES["medallion"], "pyspark"),
    "diamond": Answers(ARCHITECTURES["diamond"], "pyspark", "airflow", ml=True),
    "pandas": Answers(ARCHITECTURES["medallion"], "pandas", "notebook"),
    "polars": Answers(ARCHITECTURES["medallion"], "polars", "notebook"),
    "models": None,
}
"""`None` stands for plain models, which leave nothing to choose."""


def read_preset(name: str) -> Answers | None:
    if (word := name.strip().lower()) in PRESETS:
        return PRESETS[word]
    raise SettingsError(
        f"There is no preset {name!r}. Use one of {', '.join(PRESETS)}.{suggest(name, PRESETS)}"
    )


def read_layers(text: str) -> tuple[str, ...]:
    """Layer names as a person types them, such as `Raw, staging -> marts`."""
    names = [name for name in re.split(r"(?:->|[\s,;/>])+", text.lower()) if name]
    names = [name for name in names if name != "flatfile"]
    if not 0 < len(names) <= MAX_LAYERS:
        raise SettingsError(f"Name 1 to {MAX_LAYERS} layers besides flatfile, as in: raw, marts.")
    for name in names:
        if not re.fullmatch(r"[a-z][a-z0-9_-]*", name) or len(name) > MAX_LAYER_NAME:
            raise SettingsError(
                f"{name!r} cannot name a layer. Start with a letter, and use up to "
                f"{MAX_LAYER_NAME} of a-z, 0-9, _ and -."
            )
        if name in _RESERVED or names.count(name) > 1:
            raise SettingsError(f"The name {name!r} is taken. Choose another for that layer.")
    return tuple(names)
