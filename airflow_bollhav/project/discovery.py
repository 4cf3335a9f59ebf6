"""Turn a folder into models. One broken file or model never hides the others."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from itertools import filterfalse
from pathlib import Path

from airflow_bollhav.core.model import Model
from airflow_bollhav.errors import DefinitionError, SettingsError
from airflow_bollhav.layers import discovery as layers
from airflow_bollhav.project.importing import import_file, importable, model_files
from airflow_bollhav.project.ordering import in_order
from airflow_bollhav.project.problems import Problem
from airflow_bollhav.project.selection import find_model
from airflow_bollhav.project.validation import (
    impossible_contracts,
    impossible_renames,
    without_duplicates,
)
from airflow_bollhav.sql_files.discovery import with_sql_models
from airflow_bollhav.sql_files.drafts import Draft
from airflow_bollhav.sql_files.folders import Tree

Errors = Iterable[tuple[Path | str, BaseException]]


@dataclass(frozen=True)
class Project:
    folder: Path
    models: list[Model]
    """Those that are enabled and sound, upstreams first."""
    problems: list[Problem]
    unbuilt: list[Draft] = field(default_factory=list)
    """The files that `wanted` had no need of."""

    def named(self, name: str) -> Model:
        """If there is no such model, a problem may be why."""
        try:
            return find_model(self.models, name)
        except SettingsError as error:
            raise SettingsError("\n".join(map(str, [error, *self.problems]))) from None

    def raise_for_problems(self) -> None:
        if self.problems:
            raise DefinitionError("\n".join(map(str, self.problems)))

    def raise_if_empty(self) -> None:
        if not self.models:
            self.raise_for_problems()
            raise SettingsError(
                f"{self.folder} holds no enabled model. Assign a Model, or an instance of a source "
                "or asset, to a module-level name in a .py file there. A .sql file counts if it "
                "starts with a /*--- ---*/ header, or lies under a _models.yml."
            )


def load_project(
    folder: Path | str,
    *,
    judge_contracts: bool = True,
    vars: Mapping[str, object] | None = None,
    wanted: Callable[[Draft], bool] | None = None,
) -> Project:
    """`folder` holds model files, or is a project of YAML layers.

    With no `judge_contracts`, a contract that can never hold shows only at run time, as in bollhav.
    `vars` win over those in `_models.yml`. If some SQL files are `wanted`, only those and what
    they depend on are built.
    """
    unbuilt: list[Draft] = []
    path = Path(folder).expanduser().resolve()
    if config := layers.find_config(path):
        found, errors = layers.declared_models(config)
        problems = _as_problems(errors, path)
    elif path.is_dir():
        tree = Tree(path)
        in_python, problems = _in_python(path, tree)
        found, faults, unbuilt = with_sql_models(tree, in_python, vars or {}, wanted)
        problems += _as_problems(((path, fault) for fault in faults), path)
    else:
        raise SettingsError(f"There is no folder {path}. Name the one that holds the model files.")
    models, duplicates = without_duplicates(found)
    impossible = impossible_contracts(models) if judge_contracts else {}
    impossible |= impossible_renames(models)
    runnable = [model for model in models if model.enabled and model not in impossible]
    ordered, cycles = in_order(runnable)
    problems = sorted({*problems, *duplicates, *impossible.values(), *cycles})
    return Project(path, ordered, problems, unbuilt)


def _in_python(folder: Path, tree: Tree) -> tuple[list[Model], list[Problem]]:
    values: list[tuple[object, Path]] = []
    errors: list[tuple[Path, BaseException]] = []
    if not (files := model_files(folder)):
        return [], []
    with importable(folder):
        for file in filterfalse(tree.excludes, files):
            try:
                module = import_file(folder, file)
            except (Exception, SystemExit) as error:
                errors.append((file, error))
                continue
            for value in vars(module).values():
                members = value if isinstance(value, list | tuple) else [value]
                values.extend((member, file) for member in members)
    models = [value for value, _ in values if isinstance(value, Model)]
    if "airflow_bollhav.components" in sys.modules:
        compiled, faults = import_module("airflow_bollhav.components.discovery").declared_models(
            values
        )
        models += compiled
        errors += faults
    return models, _as_problems(errors, folder)


def _as_problems(errors: Errors, folder: Path) -> list[Problem]:
    return [Problem.from_error(file, error, folder) for file, error in errors]
