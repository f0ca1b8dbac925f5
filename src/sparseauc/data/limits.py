"""Limits on the size of a dataset that is read into memory."""

import contextlib
from pathlib import Path

import psutil

from sparseauc.errors import InputError

MAX_FEATURES = 100_000_000
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> int:
    """Bytes that this process may hold: the machine's memory, or its container's if less."""
    limits = [int(psutil.virtual_memory().total)]
    for file in _CGROUP_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    return min(limits)


def require_memory(path: str | Path, needed: int, at_least: bool = False) -> None:
    """Refuse a file whose reading would take `needed` bytes, if there are not so many."""
    limit = memory_limit()
    if needed > limit:
        raise InputError(
            f"{path}: reading it needs {'more than' if at_least else 'about'} "
            f"{needed / 1e9:.3g} GB of memory, and the limit here is {limit / 1e9:.3g} GB. "
            f"Take a sample of the rows, or split it into Parquet files for the `sharded` target."
        )
