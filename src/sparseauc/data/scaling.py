"""Input scaling for the papers' protocols, learned from training rows alone."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.errors import InputError

Transform = Callable[[Any], Any]


def _unit_rows(X: Any) -> Any:
    if isinstance(X, np.ndarray):
        norms = np.linalg.norm(X, axis=1, keepdims=True)
        return X / np.where(norms > 0, norms, 1)
    X = X.copy()
    norms = np.sqrt(np.asarray(X.multiply(X).sum(axis=1)).ravel())
    X.data /= np.repeat(np.where(norms > 0, norms, 1), np.diff(X.indptr))
    return X


def _affine(step: str, X: NDArray) -> Transform:
    if step == "minmax":
        low, high = X.min(axis=0), X.max(axis=0)
        shift, width = (low + high) / 2, (high - low) / 2
    else:
        shift = X.mean(axis=0, dtype=np.float64)
        width = X.std(axis=0, dtype=np.float64) if step == "standard" else np.ones_like(shift)
    # A column that is constant in training carries nothing: zero it in new rows too.
    factor = np.divide(1, width, out=np.zeros_like(width), where=width > 0).astype(np.float32)
    offset = shift.astype(np.float32)
    return lambda rows: (rows - offset) * factor


def fit_scaling(X: Any, steps: Sequence[str]) -> tuple[Any, Transform]:
    """The scaled training rows, and the function that scales new rows alike.

    Steps apply in order: `minmax` (to [-1, 1]), `standard`, `center`, `unit` (rows of norm 1).
    """
    transforms: list[Transform] = []
    for step in steps:
        if step != "unit" and not isinstance(X, np.ndarray):
            raise InputError(f"scaling {step!r} would make sparse data dense; use [unit] or [].")
        transforms.append(_unit_rows if step == "unit" else _affine(step, X))
        X = transforms[-1](X)

    def apply(rows: Any) -> Any:
        for transform in transforms:
            rows = transform(rows)
        return rows

    return X, apply
