"""Labels and sample weights, from what the user passes to one boolean vector per ranker."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from sparseauc.core.arrays import Table
from sparseauc.core.errors import InputError, unknown_name
from sparseauc.data.columns import notes_of
from sparseauc.data.labels import default_positive, loose, spelling
from sparseauc.model.labels import labelled_rows
from sparseauc.model.model import Model
from sparseauc.model.schema import is_frame

MAX_CLASSES = 1000


def _typed(y: NDArray[np.object_]) -> NDArray:
    """Objects that are all numbers, or all truth values, as an array of that type."""
    kind = pd.api.types.infer_dtype(y, skipna=False)
    if kind in ("integer", "floating", "mixed-integer-float", "boolean"):
        return np.array(y.tolist())
    return y


def as_labels(y: Any, n_rows: int) -> NDArray:
    """One class label per row, none of them missing."""
    if y is None:
        raise InputError("fitting requires y to be passed, but the target y is None.")
    missing = np.asarray(y.isna()).ravel() if hasattr(y, "isna") else np.zeros(1, bool)
    if not missing.any():
        was_boolean = getattr(getattr(y, "dtype", None), "kind", None) == "b"
        y = column_or_1d(np.asarray(y, bool) if was_boolean else y, warn=True)
        if y.dtype.kind == "O":
            missing = np.asarray(pd.isna(y))
            y = _typed(y)
        elif y.dtype.kind == "f":
            missing = ~np.isfinite(y)
    if missing.any():
        raise InputError(f"y has no label (NaN or infinity) at position {missing.argmax()}.")
    if y.size != n_rows:
        raise InputError(f"X has {n_rows} rows, but y has {y.size} labels.")
    check_classification_targets(y)
    return y


def as_weights(sample_weight: ArrayLike | None, n_rows: int) -> NDArray[np.float64] | None:
    """One weight per row, or None."""
    if sample_weight is None:
        return None
    weights = np.array(np.asarray(sample_weight), np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight has shape {weights.shape}; expected ({n_rows},).")
    if not np.all(np.isfinite(weights) & (weights >= 0)):
        raise InputError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise InputError("every sample weight is zero; at least one must be non-zero.")
    return weights


def _default_label(classes: NDArray, y: NDArray, weights: NDArray | None) -> int:
    """The place of the positive one of two classes, by the reader's rule."""
    is_last = y == classes[1]
    shares = [np.array([1 - s, s]) for s in (is_last.mean(), np.average(is_last, weights=weights))]
    words = [loose(spelling(label)) for label in classes.tolist()]
    chosen = default_positive(dict(zip(words, np.minimum(*shares), strict=True)))
    return words.index(chosen[0]) if chosen else 1


def marked_pos_label(X: Table, y: NDArray, pos_label: Any) -> Any:
    """`pos_label`, or 1 or 0 if it is a label of the file that `read_dataset` made X and y of."""
    if not (isinstance(pos_label, str) and is_frame(X) and y.dtype.kind in "iu"):
        return pos_label
    for mark, side in ((1, "positive"), (0, "negative")):
        if loose(pos_label) in map(loose, notes_of(X).get(side) or ()):
            return mark
    return pos_label


def ranked_classes(
    y: NDArray, weights: NDArray | None, pos_label: Any, labels: Any = None, guess: bool = True
) -> NDArray:
    """The distinct `labels`, or those of `y`: sorted, except that of two the positive is last.

    Ensembles number the labels before `fit` sees them. If it may `guess`, a `pos_label` that is a
    word then means the rarer class.
    """
    classes = np.unique(y if labels is None else labels)
    if classes.size < 2:
        raise InputError(f"y holds one class, {classes.tolist()}; AUC needs two.")
    if classes.size > MAX_CLASSES:
        raise InputError(f"y holds {classes.size:,} classes, and the limit is {MAX_CLASSES:,}.")
    if pos_label is None:
        is_sorted = classes.size > 2 or _default_label(classes, y, weights)
        return classes if is_sorted else classes[::-1].copy()
    is_numbered = classes.dtype.kind in "iu" and classes.tolist() == [0, 1]
    if guess and is_numbered and isinstance(pos_label, str) and not pos_label.isdecimal():
        pos_label = int(2 * y.sum() <= y.size)
    if pos_label not in classes.tolist():
        raise InputError(unknown_name("pos_label", pos_label, map(repr, classes.tolist())))
    if classes.size > 2:
        raise InputError(
            f"pos_label needs two classes and y has {classes.size}. Pass `y == {pos_label!r}` to "
            f"rank that class, or drop pos_label to rank each class against the rest."
        )
    return classes if classes.tolist()[1] == pos_label else classes[::-1].copy()


def known_targets(model: Model, given: ArrayLike, n_rows: int) -> list[NDArray[np.bool_]]:
    """Each ranker's positives, from labels as in training, as in its file, or as 1 and 0."""
    y, classes = as_labels(given, n_rows), model.classes
    labelled = labelled_rows(y, model)
    if labelled.left_out:
        raise InputError(
            f"y holds {y[~labelled.rows].tolist()[0]!r}, not one of {classes.tolist()}."
        )
    ranked = [1] if classes.size == 2 else range(classes.size)
    return [np.asarray(labelled.places) == place for place in ranked]
