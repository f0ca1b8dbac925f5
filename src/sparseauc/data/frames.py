"""The columns of a data frame, put through the same conversion as those of a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.arrays import ArrowArray, Frame
from sparseauc.core.errors import (
    CategoriesWarning,
    CellError,
    InputError,
    MissingValuesWarning,
    silenced,
    warn,
)
from sparseauc.data.cells import Cells
from sparseauc.data.columns import (
    BOOLEAN,
    CATEGORY,
    DATE,
    DURATION,
    EMPTY,
    NUMBER,
    SECONDS,
    Column,
    attach_notes,
    noted_column,
)
from sparseauc.data.conversion import Converter, Text
from sparseauc.data.dates import typed_days
from sparseauc.data.numerals import Vocabulary, matches, plain_numbers, unmistakable
from sparseauc.data.words import MOST_WORDS

Stored = Any  # what pandas holds a column in: an ndarray or an extension array

_NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal")
_KINDS = {"b": BOOLEAN, "i": NUMBER, "u": NUMBER, "f": NUMBER, "M": DATE, "m": DURATION}
_FEW_LEVELS = 20
_FEW_ROWS = 16


def column_at(frame: Frame, place: int) -> Stored:
    """A column's array. The public route builds a Series, which costs more than scoring a row."""
    if quick := getattr(frame, "_get_column_array", None):
        return quick(place)
    return frame.iloc[:, place].array


@dataclass(frozen=True)
class _FrameCells(Cells):
    """`lines` is the frame's index."""

    def place(self, row: int) -> str:
        return f"row {self.lines[row]}"


def to_arrow(values: Stored, name: str) -> ArrowArray:
    """Typed cells where all share a type, and else text."""
    if values.dtype.kind == "c":
        raise InputError(f"column {name!r}: Complex data not supported.")
    if values.dtype.kind in _KINDS:
        is_sparse = isinstance(values.dtype, pd.SparseDtype)
        return pa.array(np.asarray(values) if is_sparse else values, from_pandas=True)
    if isinstance(values.dtype, pd.StringDtype):
        return pa.array(values).cast(pa.large_string())
    missing = np.asarray(pd.isna(values))
    objects = np.array(values, object)
    objects[missing] = None
    inferred = pd.api.types.infer_dtype(objects[~missing])
    if inferred in _NUMERIC:
        return pa.array(objects.astype(np.float64), from_pandas=True)
    if inferred in ("boolean", "datetime", "timedelta"):
        return pa.array(objects)
    if inferred == "date" and len(set(map(type, objects[~missing]))) == 1:
        return pa.array(objects)
    if inferred != "string":
        objects[~missing] = list(map(unmistakable, objects[~missing]))
    return pa.array(objects, pa.large_string())


def _converted(
    cells: ArrowArray, name: str, index: NDArray, known: Column | None
) -> tuple[NDArray | Text, Column]:
    table = _FrameCells("X", {name: cells}, index)
    if cells.type != pa.large_string():
        table = _FrameCells("X", {name: cells}, index, is_text=False)
    return Converter({name: known}, takes_days=True).convert(table)[name]


def infer_column(values: Stored, name: str, index: NDArray) -> Column:
    """What a column of training holds. Text is read as a file's would be, but never refused."""
    if values.dtype.kind in _KINDS:
        return Column(_KINDS[values.dtype.kind])
    if isinstance(values.dtype, pd.CategoricalDtype | pd.PeriodDtype | pd.IntervalDtype):
        return Column(CATEGORY)
    cells = to_arrow(values, name)
    if cells.type == pa.large_string() and _are_codes(cells.unique().drop_null(), name):
        return Column(CATEGORY)
    try:
        return _converted(cells, name, index, None)[1]
    except CellError as error:
        if cells.type != pa.large_string():
            raise
        cause = f"{error.place}: {error.cause}"
    message = (
        f"column {name!r} is read as categories ({cause}). Convert it with `pd.to_numeric` "
        f"or `pd.to_datetime`, or say that it is meant so with `astype('category')`."
    )
    warn(CategoriesWarning(message, name, cause))
    return Column(CATEGORY)


def _are_codes(distinct: ArrowArray, name: str) -> bool:
    """Whether text is clearly categorical, or holds digits that were deliberately kept as text."""
    if not len(distinct):
        return False
    if matches(distinct, r"^0\d+$").any() or not matches(distinct, r"(?i)\d|true|false").any():
        return True
    numbers = plain_numbers(distinct)
    if numbers is None or np.isnan(numbers).any():
        return False
    if len(distinct) > _FEW_LEVELS and matches(distinct, r"\.").any():
        return False
    if len(distinct) > _FEW_LEVELS:
        cause = "holds whole numbers as text"
        message = (
            f"column {name!r} {cause}, and is read as categories. Convert it with "
            f"`pd.to_numeric`, or say that it is meant so with `astype('category')`."
        )
        warn(CategoriesWarning(message, name, cause))
    return True


def column_numbers(values: Stored, name: str, frame: Frame, known: Column) -> NDArray[np.float64]:
    """A column as the numbers that training would have made of it."""
    if known.kind == EMPTY:
        return np.full(len(values), np.nan)
    kind = _KINDS.get(values.dtype.kind)
    is_in_unit = known.kind not in (DATE, DURATION) or noted_column(frame, name).kind == known.kind
    if kind in (NUMBER, BOOLEAN) and is_in_unit:
        if isinstance(values, np.ndarray):
            return values.astype(np.float64, copy=False)
        return np.asarray(values.to_numpy(np.float64, na_value=np.nan))
    if kind == known.kind and isinstance(values.dtype, np.dtype):
        return typed_days(np.asarray(values))
    cells = to_arrow(values, name)
    if known.kind == SECONDS and cells.type == pa.large_string():
        known = Column()  # the unit is in doubt, and only typed dates ever counted in seconds
    try:
        return np.asarray(_converted(cells, name, frame.index, known)[0])
    except CellError as error:
        held = NUMBER if known.kind == SECONDS else known.kind
        message = f"column {name!r} held {held}s in training: {error.place}: {error.cause}."
        raise CellError(message, error.place, name, error.cause) from None


def with_words_missing(frame: Frame, places: Iterable[int] | None = None) -> Frame:
    """`frame` with floats for each column that has a few words among its numbers or dates.

    Its notes keep the words. So any part of its rows gives a model that knows them all, and that
    can score the other parts. With `places`, only those columns are looked at.
    """
    converted, columns = frame.copy(deep=False), {}
    names = list(map(str, frame.columns))
    for place in range(len(names)) if places is None else places:
        name = names[place]
        if (values := column_at(frame, place)).dtype.kind in _KINDS:
            continue
        with silenced(CategoriesWarning):  # the fit gives it
            column = infer_column(values, name, frame.index)
        if column.words:
            converted.isetitem(place, column_numbers(values, name, frame, column))
            columns[name] = column
    return attach_notes(converted, columns) if columns else frame


def new_words(values: Stored, name: str, known: Column) -> list[str]:
    """The words that a further chunk of training adds to a column of numbers, if they are few."""
    if known.kind != NUMBER or values.dtype.kind in _KINDS:
        return []
    words, _ = Vocabulary.of([to_arrow(values, name).cast(pa.large_string())])
    words = words.without_unit(known.unit) if known.unit else words
    strays = np.flatnonzero(words.is_word)
    keys = sorted(set(words.word_keys(strays)) - set(known.words))
    has_numbers = (words.is_filled & ~words.is_word).any()
    if not (keys and has_numbers) or len(keys) + len(known.words) > MOST_WORDS:
        return []
    listed = ", ".join(repr(key[:40]) for key in keys)
    message = f"column {name!r} holds numbers, so {listed} will count as missing."
    warn(MissingValuesWarning(message, name, keys))
    return sorted({*keys, *words.rare_spellings(strays)} - set(known.words))


def distinct_values(values: Stored) -> tuple[NDArray, list]:
    """A column as places in a list of its values; -1 for a missing one."""
    if len(values) <= _FEW_ROWS:
        return np.arange(len(values)), [values[row] for row in range(len(values))]
    codes, distinct = pd.factorize(values)
    if isinstance(distinct, pd.Categorical):
        return codes, categories_at(distinct, distinct.codes)
    return codes, _listed(distinct)


def _listed(values: Stored) -> list:
    return values.tolist() if values.dtype.kind == "O" else list(values)


def categories_at(values: pd.Categorical, codes: NDArray) -> list:
    """The categories that have these `codes`. Listing them all is quicker, unless they are many."""
    if len(values.categories) > 2 * codes.size + _FEW_LEVELS:
        return _listed(values.categories.take(codes))
    return list(map(_listed(values.categories).__getitem__, codes.tolist()))


def value_counts(values: Stored) -> tuple[list, NDArray[np.intp]]:
    """A column's values and the number of rows of each. A value may be listed more than once."""
    if isinstance(values, pd.Categorical):
        counts = np.bincount(values.codes.astype(np.intp) + 1)[1:]
        return categories_at(values, used := counts.nonzero()[0]), counts[used]
    codes, distinct = distinct_values(values)
    return distinct, np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
