"""`bollhav validate`: find what is wrong in a project, with no database."""

import typer

from airflow_bollhav.cli import options
from airflow_bollhav.core.plurals import counted


def register(app: typer.Typer) -> None:
    app.command()(validate)


def validate(models: options.Models) -> None:
    """Report broken files, cycles, duplicate names and contracts that can never hold."""
    from airflow_bollhav.project.discovery import load_project

    project = load_project(models)
    for problem in project.problems:
        print(problem)
    if project.problems:
        raise typer.Exit(1)
    project.raise_if_empty()
    print(f"No problems in {counted(len(project.models), 'model')}.")
