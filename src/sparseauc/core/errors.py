"""Errors and warnings whose message is meant for the user, who needs no traceback to act on it."""

import errno
import os
import sys
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """Bad data or settings. The message names the file, the line or key, and the cause."""


class ArtifactError(OSError):
    """A stored file cannot be read or written. The message names it and the way out."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """Word the refusal of a name, with the nearest known one when there is a likely typo."""
    by_lower = {str(option).lower(): str(option) for option in known}
    close = get_close_matches(str(name).lower(), by_lower, n=1)
    hint = f" Did you mean {by_lower[close[0]]!r}?" if close else ""
    return f"unknown {kind} {name!r}.{hint} Known: {', '.join(by_lower.values()) or 'none'}."


class DataWarning(UserWarning):
    """The file was read, but something in it deserves a look."""


def warn(message: str) -> None:
    """Issue a `DataWarning` that points at the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("sparseauc."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)


class Unsupported(InputError, AttributeError):
    """A model lacks a method or an attribute, for the reason given. `hasattr` is then false."""


def cannot_write(path: str | Path, error: OSError) -> ArtifactError:
    """The refusal of a file that cannot be written."""
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    way_out = "Free some space" if full else "Check that the folder is writable"
    cause = os.strerror(error.errno) if error.errno else error
    return ArtifactError(f"{path}: cannot write: {cause}. {way_out} and run again.")
