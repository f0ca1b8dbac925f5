"""Quick refusals of work that would not fit in memory."""

from sparseauc.errors import InputError

_ALWAYS_FITS = 2**26


def require_memory(n_bytes: float, what: str, way_out: str) -> None:
    """Refuse `what` if it needs more memory than the machine or its container has."""
    if n_bytes <= _ALWAYS_FITS:
        return
    from sparseauc.machine import usable_memory_mb  # small fits need not import psutil

    if n_bytes > (limit := 1e6 * usable_memory_mb()):
        raise InputError(
            f"{what} would need {n_bytes / 1e9:,.1f} GB of memory, "
            f"and the limit here is {limit / 1e9:,.1f} GB. {way_out}"
        )
