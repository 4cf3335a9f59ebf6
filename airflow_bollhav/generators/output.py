"""Put generated files in `outputs/`, and remove those that an earlier run left."""

import os
from collections.abc import Mapping
from pathlib import Path

from airflow_bollhav.errors import SettingsError
from airflow_bollhav.generators.rendering import MARK


def write_files(outputs: Path, folder: str, files: Mapping[str, str]) -> None:
    """`files` are by path from `outputs`. In `folder`, only files that bear our mark may go."""
    wanted = {outputs / name: text for name, text in files.items()}
    try:
        for path in list((outputs / folder).rglob("*")):
            if path not in wanted and _is_stale(path):
                path.unlink()
        for path, text in wanted.items():
            _replace(path, text)
    except OSError as error:
        raise SettingsError(f"{error.filename} cannot be written: {error.strerror}.") from None


def _is_stale(path: Path) -> bool:
    """Our mark holds the file's name, so a user's copy under another name is left alone."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f" {path.name}: {MARK}".encode(errors="replace") in file.read(1000)


def _replace(path: Path, text: str) -> None:
    """In one step, since Airflow may be reading it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{os.getpid()}.tmp")
    try:
        aside.write_text(text, encoding="utf-8", errors="replace", newline="\n")
        if text.startswith("#!"):
            mode = aside.stat().st_mode
            aside.chmod(mode | (mode & 0o444) >> 2)
        aside.replace(path)
    finally:
        aside.unlink(missing_ok=True)
