"""bollhav 3.2.1 in a virtual environment of its own, for running it as a black box.

It is under the GPL, so this project never imports it, depends on it or reads its source.
"""

import fcntl
import hashlib
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

PINS = Path(__file__).with_suffix(".txt")
CACHE = Path(__file__).resolve().parents[2] / ".cache"


def bollhav_python() -> Path:
    """The environment's Python. The first call builds it, and a change of pins builds another."""
    digest = hashlib.sha256(PINS.read_bytes() + sys.version.encode()).hexdigest()[:12]
    folder = CACHE / f"bollhav-{digest}"
    python, finished = folder / "bin" / "python", folder / ".finished"
    CACHE.mkdir(exist_ok=True)
    with (CACHE / "bollhav.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Test workers may ask at the same time.
        if not finished.exists():
            _uv("venv", "--clear", "--python", sys.executable, folder)
            _uv("pip", "install", "--compile-bytecode", "--python", python, "--requirement", PINS)
            finished.touch()
    return python


def _uv(*arguments: object) -> None:
    subprocess.run([find_uv_bin(), "--quiet", *map(str, arguments)], check=True)
