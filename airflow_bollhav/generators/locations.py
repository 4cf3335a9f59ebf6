"""Find a project from where a command or a generated file is. This imports nothing heavy."""

from pathlib import Path

from airflow_bollhav.errors import SettingsError
from airflow_bollhav.layers.discovery import find_config


def models_here() -> Path | None:
    """The working directory's folder of models, unless it is in a project of YAML layers."""
    here = Path.cwd()
    if any(map(find_config, [here, *here.parents])):
        return None
    return next((each for each in (here / "dags/models", here / "models") if each.is_dir()), None)


def find_project(file: str | Path, relative: str, absolute: str) -> Path:
    """For generated files, which may have moved with their project or been copied out of it."""
    places = [(Path(file).resolve().parent / relative).resolve(), Path(absolute)]
    if found := next(filter(Path.exists, places), None):
        return found
    raise SettingsError(
        f"{file} needs its project, which is neither at {places[0]} nor at {places[1]}. Deploy "
        "the whole project, or run `bollhav generate` where it is."
    )
