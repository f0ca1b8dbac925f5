"""Fit the tables of given columns: the singles, then the pairs, then only those worth keeping."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from sparseauc.families.tables.backfit import Backfit
from sparseauc.families.tables.binning import Grid
from sparseauc.families.tables.pairs import add_pairs, pairs_of
from sparseauc.families.tables.rows import Rows
from sparseauc.families.tables.singles import Single
from sparseauc.families.tables.terms import Term

_FIRST_SWEEPS, _LAST_SWEEPS = 8, 4
_PAIR_ROUNDS = 3
_LEAST_SPREAD = 0.01  # in log-odds: a flatter table is not worth reading


def _spare(fit: Backfit, required: Collection[int]) -> dict[Grid, list[Term]]:
    """The tables that may go: all but the `required` columns' own."""
    groups = fit.by_grid().items()
    return {g: terms for g, terms in groups if len(g.axes) > 1 or g.axes[0].column not in required}


def _drop_flat(fit: Backfit, required: Collection[int]) -> None:
    """Drop the tables that are nearly flat, though never the last."""
    spreads = {grid: sum(t.spread() for t in terms) for grid, terms in fit.by_grid().items()}
    least = min(_LEAST_SPREAD, max(spreads.values(), default=0.0))
    fit.remove(grid for grid in _spare(fit, required) if spreads[grid] < least)


def prune(fit: Backfit, required: Collection[int], k: int | None) -> None:
    """Drop the tables of least evidence, a few at a time, until `k` remain."""
    while k is not None and (excess := len(fit.by_grid()) - k) > 0:
        worth = {
            grid: float(np.float32(sum(term.evidence for term in terms)))
            for grid, terms in _spare(fit, required).items()
        }
        fit.remove(sorted(worth, key=worth.__getitem__)[: -(-excess // 3)])
        fit.sweep(2)


def grow(
    rows: Rows,
    singles: Sequence[Single],
    required: Collection[int] = (),
    k: int | None = None,
    n_jobs: int | None = None,
    tick: Callable[[], object] = lambda: None,
) -> Backfit:
    """At most `k` tables on the columns of `singles`, with one for each `required` column."""
    fit, singles = Backfit(rows, tick), [one.copy() for one in singles]
    fit.terms += [term for one in singles for term in one.terms]
    fit.sweep(_FIRST_SWEEPS)
    if sum(term.widen() for term in fit.terms):
        fit.sweep(_FIRST_SWEEPS)
    add_pairs(fit, pairs_of(singles, rows), _PAIR_ROUNDS, n_jobs)
    _drop_flat(fit, required)
    prune(fit, required, k)
    fit.sweep(_LAST_SWEEPS)
    return fit
