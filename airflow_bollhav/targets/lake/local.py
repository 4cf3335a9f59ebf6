"""Locks and atomic swaps, which a local disk has and S3 lacks."""

import ctypes
import fcntl
import os
import shutil
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path

_AT_CWD, _LINUX_EXCHANGE, _MACOS_SWAP = -100, 2, 2


@contextmanager
def locked(path: Path, *, shared: bool = False) -> Iterator[None]:
    """The system frees it when its holder dies."""
    with path.open("r" if shared else "a") as handle:
        fcntl.flock(handle, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield


def swap_in(table: Path, aside: Path, added: Mapping[Path, Path], removed: Set[Path]) -> None:
    """Move the `added` files to their places and drop the `removed`, in one step.

    The smallest folder that holds every change is built aside, from links, and then exchanged.
    """
    for source in added:
        _flush(source)
    if len(added) == 1 and not removed:
        [(source, destination)] = added.items()
        destination.parent.mkdir(parents=True, exist_ok=True)
        _flush(source.rename(destination).parent)
        return
    folder = Path(os.path.commonpath([path.parent for path in (*added.values(), *removed)]))
    if not (can_exchange := _can_exchange(aside)):
        folder = table  # So that `recover` knows what to put back.
    new = aside / "next"
    shutil.rmtree(new, ignore_errors=True)
    new.mkdir()
    for path in folder.rglob("*"):
        if path.is_file() and path not in removed:
            _link(path, new / path.relative_to(folder))
    for source, destination in added.items():
        _link(source, new / destination.relative_to(folder))
    folder.parent.mkdir(parents=True, exist_ok=True)
    if not folder.exists():
        new.rename(folder)
    elif not can_exchange:
        folder.rename(aside / "previous")
        new.rename(folder)
    elif not _exchange(new, folder):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
    _flush(folder.parent)
    for old in (new, aside / "previous"):
        shutil.rmtree(old, ignore_errors=True)


def recover(table: Path, aside: Path) -> None:
    """Finish off a swap by two renames that was cut short. Call it under the lock."""
    if (aside / "previous").exists():
        if table.exists():
            shutil.rmtree(aside / "previous")
        else:
            (aside / "previous").rename(table)


def _link(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        destination.hardlink_to(source)
    except OSError:  # Some shared folders have no hard links.
        shutil.copy2(source, destination)


def _flush(path: Path) -> None:
    """State will say that this landed, so it must outlast a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _can_exchange(aside: Path) -> bool:
    probes = aside / "probe-a", aside / "probe-b"
    for probe in probes:
        probe.mkdir(exist_ok=True)
    return _exchange(*probes)


def _exchange(a: Path, b: Path) -> bool:
    libc = ctypes.CDLL(None, use_errno=True)
    if hasattr(libc, "renameat2"):
        return not libc.renameat2(_AT_CWD, bytes(a), _AT_CWD, bytes(b), _LINUX_EXCHANGE)
    return hasattr(libc, "renamex_np") and not libc.renamex_np(bytes(a), bytes(b), _MACOS_SWAP)
