"""Errors and warnings whose message is meant for the user, who needs no traceback to act on it."""

import errno
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """The error for bad data or settings.

    It is a `ValueError`. The message names the cause and, where there is one, the file and the line
    or key.

    Examples
    --------
    >>> from sparseauc import InputError, roc_auc
    >>> try:
    ...     roc_auc([1, 1], [0.2, 0.7])
    ... except InputError as error:
    ...     print(error)
    AUC needs two classes; the labels hold 1.
    """


class NoRowsError(InputError):
    """A file is empty, or has only a header. In a folder it adds no rows."""


class CellError(InputError):
    """One cell of a table cannot be read.

    Attributes
    ----------
    place : str
        The file and the line, or the row of a data frame.
    column : str
    cause : str
        The cell and what is wrong with it, without advice.
    """

    def __init__(self, message: str, place: str = "", column: str = "", cause: str = "") -> None:
        super().__init__(message)
        self.place, self.column, self.cause = place, column, cause


class ArtifactError(OSError):
    """The error for a stored file, such as a model, that cannot be read or written.

    It is an `OSError`. The message names the file and says what to do.

    Examples
    --------
    >>> from pathlib import Path
    >>> from sparseauc import ArtifactError, load
    >>> size = Path("damaged.parquet").write_text("not a model")
    >>> try:
    ...     load("damaged.parquet")
    ... except ArtifactError as error:
    ...     print(str(error).startswith("damaged.parquet"))
    True
    """


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for an unknown name. It suggests a known name if a typo is likely.

    The known names follow, unless they are so many that they would bury the suggestion.
    """
    by_lower = {str(option).lower(): str(option) for option in known}
    close = get_close_matches(str(name).lower(), by_lower, n=1)
    hint = f" Did you mean {by_lower[close[0]]!r}?" if close else ""
    if close and len(by_lower) > 12:
        return f"unknown {kind} {name!r}.{hint}"
    return f"unknown {kind} {name!r}.{hint} Known: {', '.join(by_lower.values()) or 'none'}."


class DataWarning(UserWarning):
    """The warning that the data could be used, but that something in them deserves a look.

    Its subclasses in `sparseauc.core.errors`, such as `IdWarning` and `DriftWarning`, say what was
    found. Filter by class and read the attributes, because the wording of a message may change.

    Examples
    --------
    >>> import warnings
    >>> from sparseauc import DataWarning, SparseAUCClassifier
    >>> X, y = [[0], [1], [2], [3], [4]], [0, 0, 1, 1, None]
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", DataWarning)
    ...     model = SparseAUCClassifier(kernel="linear").fit(X, y)
    >>> [warning.category.__name__ for warning in caught]
    ['UnlabelledWarning']
    """


class DriftWarning(DataWarning):
    """The rows being scored differ from those of training.

    Attributes
    ----------
    findings : dict
        For each input that has moved, the change in words.
    """

    def __init__(self, message: str, findings: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.findings = dict(findings or {})


class UnlabelledWarning(DataWarning):
    """Some rows have no label, and were left out of a fit or of a measure.

    Attributes
    ----------
    counts : dict
        The number of rows for each word that stood in place of a label; "" for a missing value.
    """

    def __init__(self, message: str, counts: Mapping[str, int] | None = None) -> None:
        super().__init__(message)
        self.counts = dict(counts or {})


class ColumnWarning(DataWarning):
    """A warning about one column, whose name is `column`."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


class IdWarning(ColumnWarning):
    """A column is an id: it names rows or groups of rows, and measures nothing."""


class LeakWarning(ColumnWarning):
    """One column alone predicts the label almost perfectly."""


class CategoriesWarning(ColumnWarning):
    """A column that may be meant as numbers or dates is read as categories, for a `cause`."""

    def __init__(self, message: str, column: str = "", cause: str = "") -> None:
        super().__init__(message, column)
        self.cause = cause


class MissingValuesWarning(ColumnWarning):
    """Some words or codes in a column of numbers, its `values`, are read as missing values."""

    def __init__(self, message: str, column: str = "", values: Sequence[str | float] = ()) -> None:
        super().__init__(message, column)
        self.values = list(values)


_SILENCED: ContextVar[tuple[type[Warning], ...]] = ContextVar("silenced", default=())


@contextmanager
def silenced(*categories: type[Warning]) -> Iterator[None]:
    """Keep `warn` from issuing these classes in this thread.

    `warnings.catch_warnings` acts on every thread, so it is not safe where Dask scores.
    """
    token = _SILENCED.set((*_SILENCED.get(), *categories))
    try:
        yield
    finally:
        _SILENCED.reset(token)


def is_silenced(category: type[Warning]) -> bool:
    """Whether `warn` would drop this class in this thread."""
    return issubclass(category, _SILENCED.get())


def warn(message: str | Warning) -> None:
    """Issue a warning that points at the first caller outside this package.

    Parameters
    ----------
    message : str or Warning
        Text is issued as a plain `DataWarning`.
    """
    warning = DataWarning(message) if isinstance(message, str) else message
    if is_silenced(type(warning)):
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("sparseauc."):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


class Unsupported(InputError, AttributeError):
    """A model lacks a method or an attribute, for the reason given. `hasattr` is then false."""


def cannot_write(path: str | Path, error: OSError) -> ArtifactError:
    """The error for a file that cannot be written."""
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    way_out = "Free some space" if full else "Check that the folder is writable"
    cause = os.strerror(error.errno) if error.errno else error
    return ArtifactError(f"{path}: cannot write: {cause}. {way_out} and run again.")
