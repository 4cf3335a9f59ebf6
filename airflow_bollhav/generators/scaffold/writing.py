"""Put a new project on disk, whole or not at all."""

import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from airflow_bollhav.errors import SettingsError


def check_vacant(folder: Path) -> None:
    try:
        held = sorted(path.name for path in folder.iterdir())
    except FileNotFoundError:
        return
    except OSError as error:
        raise _refusal(folder, error) from None
    if held:
        listed = ", ".join(held[:3]) + (", ..." if held[3:] else "")
        raise SettingsError(
            f"{folder} is not empty: it holds {listed}. Choose another name, or give --path a new "
            "or empty folder."
        )


def write_project(folder: Path, files: Mapping[str, str]) -> None:
    """An existing folder is filled and not replaced, since a shell may be standing in it."""
    check_vacant(folder)
    existing = next(each for each in (folder, *folder.parents) if each.exists())
    try:
        with TemporaryDirectory(dir=existing, prefix=".bollhav-init-") as aside:
            for name, text in files.items():
                path = Path(aside, folder.relative_to(existing), name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="utf-8", newline="\n")
            _move_all(Path(aside), existing)
    except OSError as error:
        raise _refusal(folder, error) from None


def _move_all(source: Path, destination: Path) -> None:
    with ExitStack() as undo:
        for path in sorted(source.iterdir()):
            undo.callback(shutil.move, path.rename(destination / path.name), path)
        undo.pop_all()


def _refusal(folder: Path, error: OSError) -> SettingsError:
    return SettingsError(
        f"No project can be made in {folder}: {error.strerror}. Nothing was written. Choose "
        "another folder."
    )
