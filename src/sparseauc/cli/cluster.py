"""The connection to a Dask scheduler."""

from contextlib import AbstractContextManager, nullcontext

from sparseauc.core.errors import InputError


def client(scheduler: str | None) -> AbstractContextManager:
    """While it is open, Dask's tasks go to the scheduler at that address, if there is one."""
    if scheduler is None:
        return nullcontext()
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a scheduler needs Dask: pip install ".[dask]"') from None
    return Client(scheduler, timeout=10)
