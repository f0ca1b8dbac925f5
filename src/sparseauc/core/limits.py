"""The cores and memory that this process may use, and quick refusals of work that needs more."""

import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sparseauc.core.errors import InputError

_CGROUP = Path("/sys/fs/cgroup")

if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
    # Arrow's own allocator reserves a gigabyte of addresses if it can, and so leaves less under a
    # higher `ulimit -v`. It reads this when it is imported.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

_ALWAYS_FITS = 2**26
FIT_LESS = "Fit on fewer rows or columns, or in chunks with `partial_fit`."
READ_LESS = "Take a sample of the rows, or use `sparseauc fit`, which reads any number."


def too_large(what: str, n_bytes: float, limit: float, way_out: str) -> InputError:
    """The error for work that needs more memory than `limit`, with enough digits to differ."""
    digits = next((d for d in (1, 2) if round(n_bytes / 1e9, d) > round(limit / 1e9, d)), 3)
    return InputError(
        f"{what} would need {n_bytes / 1e9:,.{digits}f} GB of memory, "
        f"and the limit here is {limit / 1e9:,.{digits}f} GB. {way_out}"
    )


def require_memory(n_bytes: float, what: str, way_out: str) -> None:
    """Refuse `what` if it needs more memory than the machine or its container has."""
    if n_bytes > _ALWAYS_FITS and n_bytes > (limit := 1e6 * usable_memory_mb()):
        raise too_large(what, n_bytes, limit, way_out)


def require_room(path: str | Path, n_bytes: int, partly_read: bool = False) -> None:
    """Refuse a file whose reading would take more memory than there is."""
    what = f"{path}: reading {'only its first part' if partly_read else 'it'}"
    require_memory(n_bytes, what, READ_LESS)


@contextmanager
def within_memory(what: str, way_out: str) -> Iterator[None]:
    """Give a clear error if `what` runs out of memory, as it can under `ulimit -v`."""
    try:
        yield
    except MemoryError as error:
        limit = f"the limit here is {usable_memory_mb() / 1e3:,.1f} GB"
        raise InputError(f"{what} would need more memory, and {limit}. {way_out}") from error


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
    cgroup = Path(next((line[4:] for line in lines if line.startswith("0::/")), "."))
    return [root / folder for folder in (cgroup, *cgroup.parents)]


def usable_cores(root: Path = _CGROUP) -> int:
    """The least of the CPU affinity and any container's CPU quota."""
    quotas = [_numbers(folder / "cpu.max") for folder in _own_cgroups(root)]
    quotas.append(
        _numbers(root / "cpu/cpu.cfs_quota_us") + _numbers(root / "cpu/cpu.cfs_period_us")
    )
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *(-(-quota[0] // quota[1]) for quota in quotas if len(quota) == 2)])


def usable_memory_mb(root: Path = _CGROUP) -> int:
    """The least of the physical memory, any container's limit, and what `ulimit` leaves."""
    files = [
        root / "memory/memory.limit_in_bytes",
        *(folder / "memory.max" for folder in _own_cgroups(root)),
    ]
    page = resource.getpagesize()
    limits = [page * os.sysconf("SC_PHYS_PAGES"), *(n for file in files for n in _numbers(file))]
    held = _numbers(Path("/proc/self/statm")) or [0] * 6
    for kind, pages in ((resource.RLIMIT_AS, held[0]), (resource.RLIMIT_DATA, held[5])):
        if (allowed := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            limits.append(max(0, allowed - page * pages))
    return int(min(limits)) // 10**6
