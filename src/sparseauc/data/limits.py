"""Limits on the size of a dataset that is read into memory."""

from pathlib import Path

from sparseauc.limits import require_memory

MAX_FEATURES = 100_000_000


def require_room(path: str | Path, n_bytes: int, partly_read: bool = False) -> None:
    """Refuse a file whose reading would take more memory than there is."""
    require_memory(
        n_bytes,
        f"{path}: reading {'only its first part' if partly_read else 'it'}",
        "Take a sample of the rows, or split it into Parquet files for the `sharded` target.",
    )
