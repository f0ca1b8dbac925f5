"""The cores and memory that this process may really use, cgroup limits included."""

import math
import os
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")


def _numbers(path: Path) -> list[int]:
    """A limit file's positive numbers: none if it is missing or says "max" or -1."""
    try:
        words = path.read_text().split()
    except OSError:
        return []
    return [int(word) for word in words] if all(word.isdigit() for word in words) else []


def _own_cgroups(root: Path) -> list[Path]:
    """This process's cgroup (version 2) and its ancestors, each of which may set a limit."""
    try:
        lines = Path("/proc/self/cgroup").read_text().splitlines()
    except OSError:
        lines = []
    own = Path(next((line[4:] for line in lines if line.startswith("0::/")), "."))
    return [root / folder for folder in (own, *own.parents)]


def usable_cores(root: Path = _CGROUP) -> int:
    """The least of the CPU affinity and any CPU quota."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    quotas = [_numbers(folder / "cpu.max") for folder in _own_cgroups(root)]
    quotas.append(
        _numbers(root / "cpu/cpu.cfs_quota_us") + _numbers(root / "cpu/cpu.cfs_period_us")
    )
    return min([cores, *(math.ceil(quota[0] / quota[1]) for quota in quotas if len(quota) == 2)])


def usable_memory_mb(root: Path = _CGROUP) -> int:
    """The least of the physical memory and any memory limit."""
    files = [
        root / "memory/memory.limit_in_bytes",
        *(folder / "memory.max" for folder in _own_cgroups(root)),
    ]
    return (
        min([psutil.virtual_memory().total, *(n for file in files for n in _numbers(file))])
        // 10**6
    )
