"""Postgres's programs: the machine's own, else conda-forge's."""

import asyncio
import fcntl
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from airflow_bollhav.errors import SettingsError

OLDEST_POSTGRES = 14
_COMPLETE = ".complete"
# Debian and Ubuntu, Red Hat, and Homebrew all keep the server off PATH.
_USUAL_PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


def postgres_programs(major: int | None = None) -> Path:
    """The folder with `initdb` and `postgres`, of this major version or any that is new enough."""
    fetched = (mark.with_name("bin") for mark in _cache().glob(f"postgresql-*/{_COMPLETE}"))
    for folder in chain(_system_folders(), fetched):
        found = _major_version(folder)
        if found == major or (major is None and found >= OLDEST_POSTGRES):
            return folder
    return fetch(f"postgresql={major}" if major else f"postgresql>={OLDEST_POSTGRES}")


def fetch(spec: str) -> Path:
    """The `bin` folder of a conda-forge package, which is downloaded the first time."""
    prefix = _cache() / re.sub(r"\W+", "-", spec.replace(">=", "-from-"))
    complete = prefix / _COMPLETE
    if not complete.exists():
        prefix.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                asyncio.run(_install(spec, prefix))
                complete.touch()
    return prefix / "bin"


def _system_folders() -> Iterator[Path]:
    if initdb := shutil.which("initdb"):
        yield Path(initdb).resolve().parent
    for pattern in _USUAL_PLACES:
        yield from sorted(Path("/").glob(pattern), reverse=True)


def _major_version(folder: Path) -> int:
    """0 for a folder with only the client, or with a server that does not run."""
    try:
        said = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True)
    except OSError:
        return 0
    found = re.search(r"\d+", said.stdout)
    return int(found[0]) if found else 0


def _cache() -> Path:
    if os.geteuid() == 0:  # Root's server runs as another user, who cannot read root's home.
        return Path("/var/cache/airflow-bollhav")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "airflow-bollhav"


async def _install(spec: str, prefix: Path) -> None:
    try:
        import rattler
    except ImportError:
        raise SettingsError(
            f"This machine has no {spec}. Install it, or install airflow-bollhav's `sandbox` "
            "extra, which fetches it."
        ) from None
    print(f"Fetching {spec} from conda-forge into {prefix}", file=sys.stderr)
    try:
        records = await rattler.solve(
            ["conda-forge"],
            [spec],
            gateway=rattler.Gateway(cache_dir=prefix.parent / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, prefix.parent / "packages", show_progress=False)
    except Exception as error:  # Rattler's errors share no root.
        raise SettingsError(
            f"This machine has no {spec}, and fetching it from conda-forge failed: {error}\n"
            "Install it with the system's package manager, or try again with a network."
        ) from None
