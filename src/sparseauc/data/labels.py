"""From a column of labels to 0 and 1."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.errors import InputError, warn
from sparseauc.data.cells import Cells

OTHER_LABELS = "other"
_USUAL_NAMES = {"class", "label", "outcome", "target", "y"}
_YES = {"true", "t", "yes", "y", "positive", "pos", "+"}
_NO = {"false", "f", "no", "n", "negative", "neg", "-"}
_NO_LABEL = {"", "?", "n/a", "#n/a", "na", "nan", "null"}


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


def label_codes(table: Cells, name: str) -> tuple[list[str], NDArray]:
    """The distinct labels of a column, and for each row the position of its own."""
    column = table.columns[name]
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if pa.types.is_nested(column.type):
        raise InputError(f"{table.path}: column {name!r} has type {column.type}, not labels.")
    encoded = column.dictionary_encode(null_encoding="encode")
    labels = [spelling(label) for label in encoded.dictionary.to_pylist()]
    codes = np.asarray(encoded.indices)
    unlabelled = np.array([label.casefold() in _NO_LABEL for label in labels])[codes]
    table.refuse(name, unlabelled, "is not a label. Fill it in or remove the row")
    return labels, codes


def count_labels(labels: list[str], codes: NDArray) -> Counter[str]:
    """How many rows have each label."""
    counts: Counter[str] = Counter()
    for label, count in zip(labels, np.bincount(codes), strict=True):
        counts[label] += int(count)
    return counts


def loose(label: str) -> str:
    return label.casefold().rstrip(".")


def _listed(counts: Mapping[str, int]) -> str:
    common = Counter(counts).most_common(12)
    listed = ", ".join(f"{label[:40]!r} ({count:,})" for label, count in common)
    return listed + ", ..." * (len(counts) > len(common))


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
                f"Set `positive` to the one, or the list, that should rank first."
            )
        if len(merged) == 1 and len(counts) == 2:
            return (min(sorted(counts), key=counts.__getitem__),)
        chosen = default_positive(merged)
        return tuple(sorted(label for label in counts if loose(label) in chosen))
    found: set[str] = set()
    for wanted in map(spelling, np.atleast_1d(np.asarray(positive, object))):
        same = [label for label in counts if key(label) == key(wanted)]
        same = same or [label for label in counts if loose(label) == loose(wanted)]
        if not same:
            raise InputError(f"{path}: no row has the label {wanted!r}. Found: {_listed(counts)}.")
        found.update(same)
    return tuple(sorted(found))


def mark_positive(labels: list[str], codes: NDArray, positive: tuple[str, ...]) -> NDArray[np.int8]:
    """1 for the rows whose label is one of `positive`, 0 for the others.

    Their dtype notes what 1 stands for, so that no model takes it for the file's own label 1.
    """
    marks = np.array([label in positive for label in labels], np.int8)[codes]
    return marks.view(np.dtype(np.int8, metadata={"positive": positive}))


def marked_labels(y: Any) -> tuple[str, ...] | None:
    """The file's labels that 1 stands for, if `y` is from `mark_positive`."""
    return (getattr(getattr(y, "dtype", None), "metadata", None) or {}).get("positive")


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
