"""`bollhav init`: a new project that runs as it is."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from airflow_bollhav.errors import SettingsError


def register(app: typer.Typer) -> None:
    app.command()(init)


def init(
    project_name: Annotated[str, typer.Argument(help="Names the folder and the schema.")],
    path: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder to fill, in place of ./PROJECT_NAME."),
    ] = None,
    preset: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Skip the questions: minimal, medallion, diamond, pandas, polars or models.",
        ),
    ] = None,
) -> None:
    """Start a project, with sample data and checks, in a new or empty folder."""
    from airflow_bollhav.generators.scaffold import wizard
    from airflow_bollhav.generators.scaffold.answers import read_preset
    from airflow_bollhav.generators.scaffold.contents import missing_extras, project_files
    from airflow_bollhav.generators.scaffold.writing import check_vacant, write_project

    if not project_name.strip():
        raise SettingsError("The project's name is empty. Give one, as in: bollhav init shop")
    given = (path or Path(project_name)).expanduser()
    folder = given.resolve()
    check_vacant(folder)
    answers = wizard.ask() if preset is None else read_preset(preset)
    files = project_files(Path(project_name).resolve().name, answers)
    write_project(folder, files)

    steps = [] if folder == Path.cwd() else [f"cd {shlex.quote(str(given))}"]
    if missing := missing_extras(answers):
        steps.append(f"pip install 'airflow-bollhav[{','.join(missing)}]'")
    steps += ["bollhav run", "bollhav test", "bollhav generate all"]
    print("\n" * (preset is None) + f"Wrote {len(files)} files to {folder}. Next:\n")
    print(*(f"  {step}" for step in steps), sep="\n")
