"""The `@kernel` decorator: numba compilation with a cache that is safe to share.

numba's own cache misses edits to helpers in other files, and its shared index can pair a
signature with the wrong code when processes compile at once. Here each compiled signature is
one file, written atomically and named by a digest of every source file that it depends on.
That rests on numba's internals. Where they differ, kernels are compiled anew in each process.
"""

import contextlib
import hashlib
import os
import pickle
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.extending import register_jitable

from sparseauc.core.digests import source_digest
from sparseauc.kernels.waiting import CompilationWatcher

# Enough to vectorise sums. `nnan` and `ninf` stay off, so that divergence remains visible.
FASTMATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {"fastmath": FASTMATH, "error_model": "numpy", "no_cfunc_wrapper": True}
_CHANGED = (AttributeError, ImportError, RuntimeError, TypeError)


@cache
def cache_directory() -> Path | None:
    """The first writable place for compiled kernels, or None to compile in every process."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    chosen = os.environ.get("NUMBA_CACHE_DIR") or home
    user = os.getuid() if hasattr(os, "getuid") else 0
    for folder in (
        Path(chosen, "sparseauc-kernels"),
        Path(tempfile.gettempdir(), f"sparseauc-{user}"),
    ):
        with contextlib.suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The files are code: never load them from a folder that another user made.
            if folder.stat().st_uid == user:
                tempfile.TemporaryFile(dir=folder).close()
                return folder
    return None


class _SignatureFiles:
    """Storage for numba's `Cache`. A damaged or unwritable file only costs a compilation."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self.folder = folder
        self.function = function

    def _path(self, key: Any) -> Path:
        source = Path(self.function.__code__.co_filename)
        identity = (key, numba.__version__, self.function.__module__, source_digest(source))
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:24]
        return self.folder / f"{self.function.__name__}-{digest}.nbc"

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError):
            stored = self._path(key).read_bytes()
            if hashlib.sha256(stored[32:]).digest() == stored[:32]:
                return pickle.loads(stored[32:])
        return None

    def save(self, key: Any, data: Any) -> None:
        payload = numba.core.serialize.dumps(data)
        with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            partial = Path(scratch, "kernel")
            partial.write_bytes(hashlib.sha256(payload).digest() + payload)
            partial.replace(self._path(key))

    def flush(self) -> None:
        """Stale files are never named again, so there is no index to clear."""


def _attach_cache(compiled: Any, function: Callable[..., Any], folder: Path) -> None:
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    class Cache(FunctionCache):
        def load_overload(self, sig: Any, target_context: Any) -> Any:
            # The base class first loads all of numba's compiler, which takes longer than a small
            # job. Finished code needs only the runtime.
            with contextlib.suppress(*_CHANGED):
                rtsys.initialize(target_context)
                return self._load_overload(sig, target_context)

        def save_overload(self, sig: Any, data: Any) -> None:
            with contextlib.suppress(*_CHANGED):
                super().save_overload(sig, data)

    users_choice, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        store = Cache(function)
    finally:
        numba.config.CACHE_DIR = users_choice
    if hasattr(store, "_cache_file"):  # or numba's own index, with its faults, would be in use
        store._cache_file = _SignatureFiles(folder, function)
        compiled._cache = store


_WATCHER = CompilationWatcher(lambda: cache_directory() is not None)
event.register("numba:compile", _WATCHER)


def helper(function: Callable[..., Any]) -> Any:
    """Mark a function that only kernels call. It compiles faster, having no entry from Python."""
    return register_jitable(**_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on first use. It releases the GIL, so plain threads run it in parallel."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    _WATCHER.kernels.add(compiled)
    if (folder := cache_directory()) and not numba.config.DISABLE_JIT:
        with contextlib.suppress(*_CHANGED):
            _attach_cache(compiled, function, folder)
    return compiled
