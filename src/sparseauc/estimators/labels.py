"""Labels and sample weights, from what the user passes to one boolean vector per ranker."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from sparseauc.core.errors import InputError, unknown_name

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


def ordered_classes(labels: Any, pos_label: Any) -> NDArray:
    """The distinct labels, sorted, except that `pos_label` comes last."""
    classes = np.unique(labels)
    if classes.size < 2:
        raise InputError(f"y holds one class, {classes.tolist()}; AUC needs two.")
    if classes.size > MAX_CLASSES:
        raise InputError(f"y holds {classes.size:,} classes, and the limit is {MAX_CLASSES:,}.")
    if pos_label is None:
        return classes
    if pos_label not in classes.tolist():
        message = unknown_name("pos_label", pos_label, map(repr, classes.tolist()))
        raise InputError(
            f"{message} cross_val_predict, VotingClassifier and CalibratedClassifierCV may number "
            f"the labels before `fit` sees them: there, drop pos_label and fit on "
            f"`y == {pos_label!r}`."
        )
    if classes.size > 2:
        raise InputError(
            f"pos_label needs two classes and y has {classes.size}. Pass `y == {pos_label!r}` to "
            f"rank that class, or drop pos_label to rank each class against the rest."
        )
    if classes.tolist()[1] == pos_label:
        return classes
    warnings.warn(
        f"higher scores mean {pos_label!r}, so `classes_` is not sorted, as scikit-learn expects. "
        f"roc_auc_score and scoring='roc_auc' take {classes.tolist()[1]!r} as positive and would "
        f"give 1 - AUC; cross_val_predict and a soft VotingClassifier swap the probabilities' "
        f"columns; and those two and CalibratedClassifierCV may fail on labels that are words. "
        f"With any of them, drop pos_label and fit on `y == {pos_label!r}`. This model's own "
        f"`score`, which searches use by default, is right.",
        stacklevel=4,
    )
    return classes[::-1].copy()
