"""How many rows a weight stands for, which decides how much detail the data can support.

Counts and amounts of money look alike, and so do repeated rows and copies of one. The labels tell
them apart: counted rows scatter about a fit as chance would have it, and the others far more.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.data.patterns import SORTED_CELLS, patterns
from sparseauc.fitting.sample import Sample

_FEW_PATTERNS = 64  # too few to measure a scatter on, and too few to overfit
_HEAVY = 0.25  # the mean log weight of a class's distinct rows, from which repeats matter
_MIXED = 0.25  # of the weight, in rows alike but for their label: these are likely counts
_ROUNDS = 4


class Merged(NamedTuple):
    """A sample's distinct rows, with their summed weights."""

    sample: Sample
    rows: NDArray[np.intp]  # where each first stood
    patterns: NDArray[np.intp]  # the same for rows that differ only in their label
    copies: NDArray[np.intp]  # how many rows each was
    is_heavy: bool  # whether the weights are such that their unit matters


def is_whole(weights: NDArray | None) -> bool:
    """Whether the weights could be counts."""
    return weights is None or not np.any(weights % 1)


def merged(sample: Sample) -> Merged:
    """The same for any order of a few rows, and for a weight of two as for a repeated row.

    A large sample whose rows hardly repeat stays as it is.
    """
    alike, label = patterns(sample.X), np.arange(1, len(sample.targets) + 1) @ sample.targets
    keys = alike * (len(sample.targets) + 1) + label
    _, rows, places = np.unique(keys, return_index=True, return_inverse=True)
    weights = np.bincount(places, sample.weights).astype(np.float64)
    logs = np.bincount(label[rows], np.log(weights)) / np.maximum(np.bincount(label[rows]), 1)
    is_heavy = bool(logs.max() > _HEAVY) or not is_whole(weights)
    is_large = sample.X.shape[0] * sample.X.shape[1] > SORTED_CELLS
    if is_large and (not is_heavy or rows.size == keys.size):
        return Merged(sample, np.arange(keys.size), alike, np.ones(keys.size, np.intp), is_heavy)
    targets = [positive[rows] for positive in sample.targets]
    own = replace(
        sample, X=sample.X[rows], targets=targets, weights=weights if np.any(weights != 1) else None
    )
    return Merged(own, rows, alike[rows], np.bincount(places), is_heavy)


def weight_unit(rows: Merged, pilot: Callable[[Sample], list[NDArray]]) -> float:
    """The weight that counts as one row. `pilot` gives each target's fitted probabilities."""
    sample, weights = rows.sample, rows.sample.weights
    if not rows.is_heavy or weights is None:
        return 1.0
    totals, whole = np.bincount(rows.patterns, weights), is_whole(weights)
    if whole and totals.size <= _FEW_PATTERNS:
        return 1.0
    least = 1.0 if whole else float(weights.min())
    unit = float(totals / totals.sum() @ totals)  # Kish's, right if each pattern is one row
    if not all(0 < positive.sum() < positive.size for positive in sample.targets):
        return unit
    ups = np.bincount(rows.patterns, weights * sample.targets[0])
    if totals[(ups > 0) & (ups < totals * (1 - 1e-9))].sum() > _MIXED * totals.sum():
        unit = least = min(least, 1.0)
    for _ in range(_ROUNDS):
        squares = expected = 0.0
        fitted = pilot(replace(sample, weights=weights / unit))
        for positive, p in zip(sample.targets, fitted, strict=True):
            squares += np.sum(np.bincount(rows.patterns, weights / unit * (positive - p)) ** 2)
            expected += weights / unit @ (p * (1 - p))
        found = max(least, unit * squares / (expected + 1e-300))
        if unit / 2 < found < 2 * unit:
            break
        unit = found
    return unit
