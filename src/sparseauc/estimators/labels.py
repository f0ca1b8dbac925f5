"""Labels and sample weights, from what the user passes to one boolean vector per ranker."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from sparseauc.core.errors import InputError, unknown_name
from sparseauc.data.labels import OTHER_LABELS, default_positive, loose, marked_labels, spelling
from sparseauc.fitting.sample import targets_of
from sparseauc.model.model import Model

MAX_CLASSES = 1000


def as_labels(y: Any, n_rows: int) -> NDArray:
    """One class label per row, none of them missing."""
    if y is None:
        raise InputError("fitting requires y to be passed, but the target y is None.")
    missing = np.asarray(y.isna()).ravel() if hasattr(y, "isna") else np.zeros(1, bool)
    if not missing.any():
        was_boolean = getattr(getattr(y, "dtype", None), "kind", None) == "b"
        y = column_or_1d(np.asarray(y, bool) if was_boolean else y, warn=True)
        if y.dtype.kind == "O":
            missing = np.array([label is None or label != label for label in y])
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
        pos_label = int(2 * y.sum() <= y.size or marked_labels(y) is not None)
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
    own = [loose(spelling(label)) for label in classes.tolist()]
    if classes.size > 2 or (own == ["0", "1"] and model.file_positive != ["1"]):
        return targets_of(y, classes)  # it was fitted on 1 and 0 from `read_dataset`
    wanted = {*map(loose, model.file_positive), own[1]}
    marked = set(map(loose, marked_labels(given) or ()))
    if marked & wanted or own[0] in marked:
        return [y == bool(marked & wanted)]
    if np.isin(y, classes).all() or not model.schema.positive:
        return targets_of(y, classes)
    labels, places = np.unique(y, return_inverse=True)
    if (
        y.dtype.kind in "biu"
        and set(labels.tolist()) <= {0, 1}
        and not {"0", "1"} & {*wanted, *own}
    ):
        return [y == 1]
    spelt = [loose(spelling(label)) for label in labels.tolist()]
    if own[0] != OTHER_LABELS and not set(spelt) <= {*wanted, own[0]}:
        return targets_of(y, classes)
    return [np.isin(spelt, list(wanted))[places]]
