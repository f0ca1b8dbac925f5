"""Turn categories into numbers, so that cosines can read them."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sparseauc.families.tables.backfit import Backfit
from sparseauc.families.tables.features import Tables
from sparseauc.families.tables.rows import Rows
from sparseauc.families.tables.singles import Single
from sparseauc.model.tables import Lookup

_FLAGGED_LEVELS = 8
_COMMON = 0.02  # of the rows
_SWEEPS = 4


def _effect(rows: Rows, one: Single) -> tuple[Lookup, NDArray[np.float64]]:
    """The column's table when it is fitted alone, and what each row's own label added to it."""
    fit, (levels, *others) = Backfit(rows), one.copy().terms
    fit.trial([levels, *others])
    fit.add([levels, *others])
    fit.sweep(_SWEEPS)
    grid, (g, h) = one.grid, fit.slopes().T / rows.weights
    variance = 1 / (levels.curvature + np.exp(-levels.log_variances[0]))
    # Within a common level the correction is tiny, yet would tell the label to a model that
    # knows the level.
    is_rare = grid.counts <= _COMMON * grid.counts.sum()
    leverage = (variance * is_rare)[grid.cells] * rows.weights / rows.observed
    self_effect = g * leverage / (1 - h * leverage)
    for term in others:
        self_effect += term.values()[grid.cells] - term.table[term.cells]
    return grid.lookup(np.sum([term.values() for term in fit.terms], axis=0)), self_effect


def _flags(one: Single) -> Iterator[Lookup]:
    """A 0/1 table for each of the commonest levels. Of two, one is enough."""
    (axis,), counts = one.grid.axes, one.grid.counts
    count = 1 if np.count_nonzero(counts) == 2 else _FLAGGED_LEVELS
    for cell in np.argsort(-counts, kind="stable")[:count]:
        if counts[cell] > _COMMON * counts.sum():
            flagged = axis._replace(cuts=axis.cuts[cell : cell + 1])
            yield Lookup((flagged,), np.eye(flagged.size)[0 if flagged.cuts.size else -1])


def encoders(rows: Rows, categories: Sequence[Single]) -> tuple[Tables, NDArray[np.float32]]:
    """Flags of the common levels and the effect of every level.

    Also returns what to take from each training row's values, of shape (rows, tables), so that
    they owe nothing to the row itself, like those of a new row.
    """
    lookups = [flag for one in categories for flag in _flags(one)]
    effects = [_effect(rows, one) for one in categories if np.count_nonzero(one.grid.counts) > 2]
    self_effects = np.zeros((rows.positive.size, len(lookups) + len(effects)), np.float32)
    for lookup, added in effects:
        self_effects[:, len(lookups)] = added
        lookups.append(lookup)
    return Tables.of(lookups), self_effects
