"""Find a layered project and its models. This imports no job and no engine."""

from pathlib import Path
from typing import TYPE_CHECKING

from airflow_bollhav.errors import DefinitionError

if TYPE_CHECKING:
    from airflow_bollhav.core.model import Model

_USUAL_PLACES = (
    "configs/etl_config.yaml",
    "configs/etl_config.yml",
    "etl_config.yaml",
    "etl_config.yml",
)


def find_config(path: Path | str) -> Path | None:
    """The config, if `path` is one or is the root of a layered project."""
    path = Path(path)
    if path.suffix.lower() in (".yaml", ".yml") and path.is_file():
        return path
    return next((path / place for place in _USUAL_PLACES if (path / place).is_file()), None)


def declared_models(config_path: Path) -> tuple[list["Model"], list[tuple[Path, Exception]]]:
    """A model for each sound job, in order, and the errors of the others."""
    from airflow_bollhav.layers.compiler import compile_job
    from airflow_bollhav.layers.config import read_config

    try:
        config = read_config(config_path)
    except DefinitionError as error:
        return [], [(config_path, error)]
    models = [compile_job(config, job) for job in config.jobs.values()]
    return models, [(config_path, problem) for problem in config.problems]
