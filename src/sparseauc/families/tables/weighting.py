"""Fit the tables without the weights, where those only add noise.

Weights that vary within a class cost evidence. They are needed only if they say something of the
label that the inputs do not, as when rows were sampled by their outcome within strata. Amounts of
money and most surveys' weights do not, and the unweighted tables then describe the same population.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit

from sparseauc.families.tables.growth import grow
from sparseauc.families.tables.rows import Rows
from sparseauc.families.tables.singles import Single
from sparseauc.model.calibration import Calibration

_LEAST_KEPT = 0.8  # of a class's evidence; weights that cost less are simply used
_STANDARD_ERRORS = 1.0


def has_uneven_weights(rows: Rows) -> bool:
    """Whether the weights cost either class much of its evidence."""
    kept = np.bincount(rows.positive, rows.weights) / np.bincount(rows.positive, rows.observed)
    return bool(kept.min() < _LEAST_KEPT)


def _levelled(rows: Rows, singles: Sequence[Single]) -> tuple[Rows, NDArray[np.float64]]:
    """`rows` with the shift that gives the population's rate, and each row's left-out loss."""
    log_odds = grow(rows, singles, n_jobs=rows.settings.n_jobs).left_out()
    move = Calibration().levelled(log_odds, rows.positive, rows.population).intercept
    losses = -log_expit(np.where(rows.positive, 1, -1) * (log_odds + move))
    return replace(rows, shift=rows.shift + move), losses


def steadier_rows(rows: Rows, singles: Sequence[Single]) -> Rows:
    """`rows` unweighted, unless the weighted fit does better on left-out rows, by weight."""
    weighted, weighted_losses = _levelled(rows, singles)
    plain, plain_losses = _levelled(replace(rows, weights=rows.observed), singles)
    gains = rows.population * (plain_losses - weighted_losses)
    if rows.groups is None:
        variance = gains @ (gains / rows.observed)
    else:
        variance = np.square(np.bincount(rows.groups, gains)).sum()
    return weighted if gains.sum() > _STANDARD_ERRORS * np.sqrt(variance) else plain
