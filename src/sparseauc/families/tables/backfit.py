"""Fit a sum of terms by Newton steps on one term at a time."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.families.tables.binning import Grid
from sparseauc.families.tables.dependence import excess_scatter
from sparseauc.families.tables.fit_loops import advance, cell_sums, move
from sparseauc.families.tables.rows import Rows
from sparseauc.families.tables.terms import Term

_LONGEST_STEP = 2.0  # in log-odds
_USUAL_LOG_VARIANCE = {"numbers": -5.0, "levels": -3.0}  # counts for as much as one column
_TRIAL_REPEATS = 3


def _evidence(
    terms: Iterable[Term], sums: Callable[[NDArray, int], NDArray], excess: float
) -> float:
    evidences = []
    for term in terms:
        discounted = sums(term.cells, term.table.size) / term.grid.design_effect(excess)
        term.target(discounted, _TRIAL_REPEATS)
        evidences.append(term.evidence)
    return evidences[0] + sum(max(evidence, 0.0) for evidence in evidences[1:])


def judge(terms: Iterable[Term], slopes: NDArray, excess: float) -> float:
    """`Backfit.trial` from `Backfit.slopes`, which several threads can share."""
    return _evidence(terms, lambda cells, size: cell_sums(slopes, cells, cells, 0, size), excess)


class Backfit:
    """log-odds = intercept + Σ terms. `tick` is called after each sweep."""

    def __init__(self, rows: Rows, tick: Callable[[], object] = lambda: None) -> None:
        self.rows, self.tick, self.y = rows, tick, rows.positive.astype(np.float64)
        odds = rows.weights[rows.positive].sum() / rows.weights[~rows.positive].sum()
        self.intercept, self.deflation = float(np.log(odds)), 1.0
        self.terms: list[Term] = []
        self._odds = np.full(self.y.size, odds)
        # The last step is applied to the odds by the next pass over the rows.
        self._pending = self._nothing = np.zeros(self.y.size, np.uint16), np.ones(1)
        self.excess = self._excess_scatter()

    def copy(self) -> Self:
        """A fit that can go on without changing this one."""
        twin = copy(self)
        twin._odds, twin.terms = self._odds.copy(), [term.copy() for term in self.terms]
        return twin

    def _sums(self, cells: NDArray, size: int) -> NDArray[np.float64]:
        pending, self._pending = self._pending, self._nothing
        return advance(self._odds, self.y, self.rows.weights, *pending, cells, size)

    def _current_odds(self) -> NDArray[np.float64]:
        (cells, factors), self._pending = self._pending, self._nothing
        self._odds *= factors.take(cells)
        return self._odds

    def slopes(self) -> NDArray[np.float64]:
        """Each row's weight·(y - p) and weight·p(1 - p)."""
        odds, out = self._current_odds(), np.empty((self.y.size, 2))
        q = 1 / (1 + odds)
        p = odds * q
        out[:, 0], out[:, 1] = self.rows.weights * (self.y - p), self.rows.weights * p * q
        return out

    def evidence(self) -> float:
        """The log evidence for the whole model, were its terms independent."""
        odds = self._current_odds()
        loss = np.log1p(np.where(self.rows.positive, 1 / odds, odds)) @ self.rows.weights
        prices = (term.price * term.grid.design_effect(self.excess) for term in self.terms)
        return -float(loss) - sum(prices)

    def left_out(self) -> NDArray[np.float64]:
        """Nearly the log-odds that each row would get from a fit of all the other rows.

        A row moves its own log-odds by its residual times their variance without it.
        """
        g, h = self.slopes().T / self.rows.observed
        variances = np.zeros(self.y.size)
        for term in self.terms:
            variances += term.variances_without(h)
        return np.log(self._current_odds()) - variances * g + self.rows.shift

    def trial(self, terms: Iterable[Term]) -> float:
        """The log evidence for adding one grid's unfitted terms. This sizes their priors."""
        return _evidence(terms, self._sums, self.excess)

    def _step(self, term: Term) -> None:
        sums = self._sums(term.cells, term.table.size)
        if self.excess:
            sums /= term.grid.design_effect(self.excess)
        target = term.target(sums, 1, self.deflation)
        factors, shift = move(term.table, *target, _LONGEST_STEP, term.moves_by_cell)
        self._pending = term.cells, factors
        self.intercept += shift

    def add(self, terms: Iterable[Term]) -> None:
        """Add unfitted terms, and take a step on each."""
        for term in terms:
            self.terms.append(term)
            self._step(term)

    def remove(self, grids: Iterable[Grid]) -> None:
        """Take out the terms of `grids`, and leave their means in the intercept."""
        gone = set(grids)
        for term in (term for term in self.terms if term.grid in gone):
            mean = term.curvature @ term.table / (term.curvature.sum() + 1e-300)
            self._current_odds()
            self._pending = term.cells, np.exp(mean - term.table)
            self.intercept += mean
        self.terms = [term for term in self.terms if term.grid not in gone]

    def _pool(self) -> None:
        """Pull each family's variances toward their mean, so that few rows go further."""
        for family, prior in _USUAL_LOG_VARIANCE.items():
            if members := [term for term in self.terms if term.family == family]:
                present = np.array([term.is_present for term in members])
                total = np.sum(np.array([term.log_variances for term in members]) * present, axis=0)
                usual = (total + prior) / (present.sum(axis=0) + 1)
                for term in members:
                    term.usual = usual

    def _measure_deflation(self) -> None:
        """Many small cells absorb the noise, and then each term underrates its own variance."""
        g, h = self.slopes().T
        self.deflation = float(np.clip(g @ (g / self.rows.observed) / (h.sum() + 1e-300), 0.25, 1))

    def _excess_scatter(self) -> float:
        if self.rows.groups is None:
            return 0.0
        return excess_scatter(self.rows.groups, self.slopes()[:, 0], self.rows.observed)

    def sweep(self, count: int) -> None:
        """Take a step on every term, `count` times."""
        for _ in range(count):
            if any(term.moves_by_cell for term in self.terms):
                self._measure_deflation()
            for term in self.terms:
                self._step(term)
            self._pool()
            self.excess = self._excess_scatter()
            self.tick()

    def by_grid(self) -> dict[Grid, list[Term]]:
        """The terms of each table."""
        groups: dict[Grid, list[Term]] = {}
        for term in self.terms:
            groups.setdefault(term.grid, []).append(term)
        return groups
