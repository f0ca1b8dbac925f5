"""A count of rows on standard error, for work that proves long."""

import math
import sys
import time
from contextlib import ExitStack
from typing import Any

_PATIENCE = 2  # seconds of work before a bar shows
_LOG_INTERVAL = 10  # seconds between its updates where no terminal shows them


class Progress(ExitStack):
    """A progress bar. Call it with each new count of rows. Short work never imports tqdm."""

    def __init__(self, title: str, quiet: bool, total: int | None = None) -> None:
        super().__init__()
        self.title, self.total, self.rows = title, total, 0
        self.due = math.inf if quiet else time.monotonic() + _PATIENCE
        self.bar: Any = None

    def __call__(self, rows: int) -> None:
        self.rows += rows
        if self.bar is not None:
            self.bar.update(rows)
        elif time.monotonic() > self.due:
            from tqdm import tqdm

            interval = 0.2 if sys.stderr.isatty() else _LOG_INTERVAL
            looks = {"unit": " rows", "unit_scale": True, "leave": False, "mininterval": interval}
            bar = tqdm(desc=self.title, total=self.total, initial=self.rows, **looks)
            self.bar = self.enter_context(bar)
