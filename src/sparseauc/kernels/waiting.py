"""What happens while a kernel compiles: the terminal is told, and garbage collection rests."""

import gc
import sys
import time
from collections.abc import Callable
from typing import Any

from numba.core.event import Event, Listener

_PATIENCE = 0.5  # seconds of compiling before the terminal is told


class CompilationWatcher(Listener):
    """Listens to the compilation of `kernels`. Loading one from the cache raises no event.

    numba compiles under one lock, so the events of two threads never interleave.

    Parameters
    ----------
    is_cached : callable
        Says whether compiled kernels are kept for later runs.
    """

    def __init__(self, is_cached: Callable[[], bool]) -> None:
        self.kernels: set[Any] = set()
        self._is_cached = is_cached
        self._depth = 0  # a kernel compiles those that it calls
        self._started = self._waited = 0.0
        self._was_collecting = self._has_told = False

    def on_start(self, event: Event) -> None:
        if not self._depth and event.data["dispatcher"] in self.kernels:
            self._started = time.monotonic()
            # The compiler makes so many objects that collecting them takes a tenth of its time.
            self._was_collecting = gc.isenabled()
            gc.disable()
        elif not self._depth:
            return
        self._depth += 1
        self._tell_if_long()

    def on_end(self, event: Event) -> None:
        if not self._depth:
            return
        self._depth -= 1
        if not self._depth:
            self._waited += time.monotonic() - self._started
            if self._was_collecting:
                gc.enable()

    def _tell_if_long(self) -> None:
        if self._has_told or self._waited + time.monotonic() - self._started < _PATIENCE:
            return
        self._has_told = True
        if sys.stderr is None or not sys.stderr.isatty():
            return
        later = "Later runs will reuse them."
        if not self._is_cached():
            later = "Set NUMBA_CACHE_DIR to a writable folder to keep them for later runs."
        print(f"sparseauc is compiling its loops for this machine. {later}", file=sys.stderr)
