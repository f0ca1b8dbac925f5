"""A column of labels: which rows have one, and which class each belongs to."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.errors import InputError, UnlabelledWarning, warn
from sparseauc.data.cells import Cells

OTHER_LABELS = "other"
_USUAL_NAMES = {"class", "label", "outcome", "target", "y"}
_YES = {"true", "t", "yes", "y", "positive", "pos", "+"}
_NO = {"false", "f", "no", "n", "negative", "neg", "-"}
_NO_LABEL = {"", "?", "n/a", "#n/a", "na", "nan", "null"}
_NOT_YET_KNOWN = {"pending", "tbd", "undetermined", "unknown", "unlabeled", "unlabelled"}
_TRUTH_NUMBERS = {"false": "0", "true": "1"}
_NAMED_WORDS = 5
NO_CLASS = -1


@dataclass(frozen=True)
class Labelled:
    """Which rows have a label, and what stood in its place in the others.

    Attributes
    ----------
    rows : ndarray of bool, of shape (n_rows,)
        A mask of the labelled rows.
    left_out : Counter
        The number of the other rows for each word, and under "" for a missing value. Those of
        several batches can be added.
    places : ndarray of int, of shape (n_labelled,), or None
        If the classes are known, the place among them of each labelled row's. Of two classes, 1
        is the positive one.
    """

    rows: NDArray[np.bool_]
    left_out: Counter[str]
    places: NDArray[np.intp] | None = None

    @classmethod
    def of(cls, labels: Sequence[str], codes: NDArray, places: Sequence[int]) -> "Labelled":
        """From distinct `labels`, each row's code, and each label's class or `NO_CLASS`."""
        row_places = np.array(places, np.intp)[codes]
        rows = row_places != NO_CLASS
        return cls(rows, +count_labels(labels, codes[~rows]), row_places[rows])

    def warn(self, outcome: str = "They are left out", source: str | Path | None = None) -> None:
        """Issue an `UnlabelledWarning`, if any row has no label."""
        if self.left_out:
            text = f"{unlabelled_text(self.left_out, self.rows.size)}. {outcome}."
            warn(UnlabelledWarning(f"{source}: {text}" if source else text, self.left_out))


def unlabelled_text(left_out: Mapping[str, int], n_rows: int) -> str:
    """A phrase that counts the rows without a label.

    Examples
    --------
    >>> unlabelled_text({"": 20, "pending": 300}, 1000)
    "320 of 1,000 rows have no label (300 'pending', 20 missing)"
    """
    counts = Counter(left_out)
    named = [
        f"{count:,} {repr(word[:40]) if word else 'missing'}"
        for word, count in counts.most_common(_NAMED_WORDS)
    ]
    if len(counts) > _NAMED_WORDS:
        named.append("...")
    verb = "has" if counts.total() == 1 else "have"
    return f"{counts.total():,} of {n_rows:,} rows {verb} no label ({', '.join(named)})"


def guess_label(table: Cells) -> str:
    """The only column with a usual name, or else the only outer one with two values."""
    named = [name for name in table.columns if name.casefold() in _USUAL_NAMES]
    if len(named) == 1:
        return named[0]
    names = list(table.columns)
    outer = [name for name in {names[0], names[-1]} if len(table.columns[name].unique()) == 2]
    if named or len(outer) != 1:
        listed = ", ".join(names if len(names) <= 30 else [*names[:15], "...", *names[-15:]])
        raise InputError(f"{table.path}: set `label` to the column of labels, one of: {listed}.")
    warn(f"{table.path}: took column {outer[0]!r} as the label. Set `label` to choose.")
    return outer[0]


def _as_number(label: str) -> float | None:
    if "_" in label:  # Python reads 1_2 as 12
        return None
    try:
        return float(label.replace("−", "-").replace(",", "."))
    except ValueError:
        return None


def spelling(label: Any) -> str:
    """One spelling for each label: 1, "+1" and "1.0" are all "1"."""
    text = unicodedata.normalize("NFKC", "" if label is None else str(label)).strip()
    number = _as_number(text)
    if number is not None:
        return str(int(number)) if number.is_integer() else str(number)
    return text.lower() if text.lower() in ("true", "false") else text


def distinct_labels(y: Any) -> tuple[list[str], NDArray[np.intp]]:
    """The `spelling` of each distinct label, "" if it is missing, and each row's place in them."""
    if isinstance(y, pa.Array | pa.ChunkedArray):
        whole = y.combine_chunks() if isinstance(y, pa.ChunkedArray) else y
        encoded = whole.dictionary_encode(null_encoding="encode")
        codes, distinct = np.asarray(encoded.indices, np.intp), encoded.dictionary.to_pylist()
    else:
        values = np.asarray(y, object) if isinstance(y, list | tuple) else np.asarray(y)
        if values.ndim != 1 and values.shape[1:] != (1,):
            raise InputError(f"y should be a 1d array, got an array of shape {values.shape}.")
        codes, uniques = pd.factorize(values.ravel(), use_na_sentinel=False)
        distinct = [None if pd.isna(label) else label for label in uniques.tolist()]
    return [spelling(label) for label in distinct], codes


def column_labels(table: Cells, name: str) -> tuple[list[str], NDArray[np.intp]]:
    """`distinct_labels` of a file's column, in which marks such as "NA" are missing too."""
    column = table.columns[name]
    if pa.types.is_nested(column.type):
        raise InputError(f"{table.path}: column {name!r} has type {column.type}, not labels.")
    labels, codes = distinct_labels(column)
    return ["" if label.casefold() in _NO_LABEL else label for label in labels], codes


def count_labels(labels: Sequence[str], codes: NDArray) -> Counter[str]:
    """How many rows have each label."""
    counts: Counter[str] = Counter()
    for label, count in zip(labels, np.bincount(codes, minlength=len(labels)), strict=True):
        counts[label] += int(count)
    return counts


def loose(label: str) -> str:
    """A label with its letter case normalised and any final full stop removed."""
    return label.casefold().rstrip(".")


def label_key(label: Any) -> str:
    """A key that is the same for all spellings of one label. True and false are 1 and 0."""
    key = loose(spelling(label))
    return _TRUTH_NUMBERS.get(key, key)


def not_labels(labels: Iterable[str], positive: Any = None) -> set[str]:
    """The training labels, such as "pending", that only say that the outcome is unknown.

    They are "", and words such as "pending" or "NA" that stand beside two classes. If the
    `positive` labels are named, there may be more classes, and none of those named is such a word.
    """
    labels = set(labels)
    named = set() if positive is None else set(map(label_key, np.ravel(np.array(positive, object))))
    words = {label for label in labels if loose(label) in (_NOT_YET_KNOWN | _NO_LABEL) - named}
    n_classes = len(set(map(loose, labels - words)))
    if n_classes == 2 or (n_classes > 2 and named):
        return words
    return labels & {""}


def class_places(labels: Iterable[str], classes: Sequence[Sequence[str]]) -> list[int]:
    """For each label, the place of the class that has it, or `NO_CLASS`.

    Each class is a list of its labels. If the first is empty, training's negative labels are not
    known, and any label that no other class has is negative unless it is a word such as "pending".
    """
    exact = {label: place for place, members in enumerate(classes) for label in members}
    alike = {label_key(label): place for label, place in exact.items()}

    def place_of(label: str) -> int:
        if label in exact:
            return exact[label]
        if label_key(label) in alike:
            return alike[label_key(label)]
        return NO_CLASS if classes[0] or loose(label) in _NOT_YET_KNOWN | _NO_LABEL else 0

    return [place_of(label) for label in labels]


def marks_mislead(negative: Iterable[str], positive: Iterable[str]) -> bool:
    """Whether 1 for a positive row and 0 for a negative one could be taken for the other class."""
    return "1" in map(label_key, negative) or "0" in map(label_key, positive)


def _listed(counts: Mapping[str, int]) -> str:
    common = Counter(counts).most_common(12)
    listed = ", ".join(f"{label[:40]!r} ({count:,})" for label, count in common)
    return f"{listed}, ..." if len(counts) > len(common) else listed


def default_positive(counts: Mapping[str, Any]) -> list[str]:
    """The greater number, the word that says yes, or else the rarer class."""
    numbers = {label: _as_number(label) for label in counts}
    if None not in numbers.values():
        top = max(counts, key=lambda label: numbers[label] or 0)
        return [top] if len(counts) == 2 or (numbers[top] or 0) > 0 else []
    if counts.keys() <= _YES | _NO and len(counts.keys() & _YES) == 1:
        return list(counts.keys() & _YES)
    return [min(sorted(counts), key=counts.__getitem__)] if len(counts) == 2 else []


def choose_positive(counts: Mapping[str, int], positive: Any, path: str | Path) -> tuple[str, ...]:
    """The labels of the positive class. "Yes" and "yes." are one label if that leaves two."""
    merged: Counter[str] = Counter()
    for label, count in counts.items():
        merged[loose(label)] += count
    key = loose if len(merged) <= 2 and len(counts) != 2 else str
    if positive is None:
        if len(merged) > 2:
            raise InputError(
                f"{path}: the labels hold {len(counts):,} values: {_listed(counts)}. "
                f"Set `positive` to the label, or list of labels, of the positive class."
            )
        if len(merged) == 1 and len(counts) == 2:
            return (min(sorted(counts), key=counts.__getitem__),)
        chosen = default_positive(merged)
        return tuple(sorted(label for label in counts if loose(label) in chosen))
    matching: set[str] = set()
    for wanted in map(spelling, np.atleast_1d(np.asarray(positive, object))):
        same = [label for label in counts if key(label) == key(wanted)]
        same = same or [label for label in counts if loose(label) == loose(wanted)]
        if not same:
            raise InputError(f"{path}: no row has the label {wanted!r}. Found: {_listed(counts)}.")
        matching.update(same)
    return tuple(sorted(matching))


def file_classes(negative: Sequence[str], positive: Sequence[str]) -> NDArray:
    """The two classes as pandas would read their labels. One of several labels is named for all."""
    names = [
        labels[0] if len(set(map(loose, labels))) == 1 else many
        for labels, many in ((negative, OTHER_LABELS), (positive, ", ".join(positive)))
    ]
    if set(names) == {"false", "true"}:
        return np.array([name == "true" for name in names])
    if all(re.fullmatch(r"-?\d{1,18}", name) for name in names):
        return np.array(list(map(int, names)))
    return np.array(names)
