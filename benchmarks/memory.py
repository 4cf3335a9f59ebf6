"""The peak memory of a streamed load."""

import subprocess
import sys
from pathlib import Path

from benchmarks.bench import columns, frame, warehouse
from tests.support.models import batched
from tests.support.running import run

FRAME = 100_000


def measure() -> list[dict]:
    with warehouse():
        command = [sys.executable, "-m", __name__]
        small, large = (float(subprocess.check_output([*command, n])) for n in ("10", "100"))
    name = "Peak memory for 10M rows, against 1M"
    return [{"name": name, "ours": large, "reference": small, "unit": "MB", "target": 1.2}]


def _load(frames: int) -> float:
    def read():
        return (frame(FRAME, n * FRAME) for n in range(frames))

    model = batched(f"streamed{frames}", end="2024-01-02", read=read, target={"columns": columns()})
    assert run(model)[0].rows == frames * FRAME
    # getrusage() would report the parent's peak, if that was higher.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


if __name__ == "__main__":
    print(_load(int(sys.argv[1])))
