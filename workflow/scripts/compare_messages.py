"""Warnings about a user's data belong on the terminal, and not only in a job's log."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from job import console

from sparseauc.data.cells import DataWarning


@contextmanager
def shown_warnings() -> Iterator[list[str]]:
    """Show each `DataWarning` of the block once, and list them when the block ends."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        try:
            yield messages
        finally:
            messages += dict.fromkeys(str(w.message) for w in caught if w.category is DataWarning)
            for message in messages:
                console.warning("Warning: %s", message)
