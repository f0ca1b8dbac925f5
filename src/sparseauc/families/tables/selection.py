"""Choose the columns of a model that may read only a few.

Adding columns one by one misses those that tell only together, and dropping them one by one
can keep two that say the same. So both are tried, and the evidence decides.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.threads import map_chunks
from sparseauc.families.tables.backfit import Backfit, judge
from sparseauc.families.tables.growth import grow
from sparseauc.families.tables.pairs import add_pairs, pairs_of
from sparseauc.families.tables.rows import Rows
from sparseauc.families.tables.singles import Single
from sparseauc.fitting.constraints import Constraints

_LONGEST_FORWARD = 12  # columns; longer lists differ too little to repay the search
_TRIED = 2  # of the most promising columns at each step
_SWEEPS = 3


class Selector:
    """Lists of columns within the budget of `constraints`, the required ones first."""

    def __init__(
        self,
        rows: Rows,
        singles: Sequence[Single],
        constraints: Constraints,
        n_jobs: int | None,
        tick: Callable[[], object],
    ) -> None:
        self.rows, self.constraints, self.n_jobs, self.tick = rows, constraints, n_jobs, tick
        self.singles = {one.column: one for one in singles}
        self.required: list[int] = np.flatnonzero(constraints.required).tolist()
        self.costs = np.maximum(constraints.costs, 1e-12)

    def _grown(self, columns: Sequence[int]) -> Backfit:
        singles = [self.singles[j] for j in sorted(columns) if j in self.singles]
        return grow(self.rows, singles, self.required, None, self.n_jobs, self.tick)

    def _within_budget(self, ranked: Sequence[int]) -> list[int]:
        chosen = list(self.required)
        for column in ranked:
            if self.constraints.affordable(chosen)[column]:
                chosen.append(column)
        return chosen

    def _backward(self) -> list[int]:
        """The columns of the full model, best first, by dropping the least evidence per cost."""
        is_possible = self.constraints.affordable(self.required) | self.constraints.required
        fit = self._grown([j for j in self.singles if is_possible[j]])
        dropped: list[int] = []
        while True:
            worth: dict[int, float] = defaultdict(float)
            for term in fit.terms:
                for j in term.grid.columns.difference(self.required):
                    worth[j] += max(term.evidence, 0.0) / self.costs[j]
            ranked = sorted(worth, key=lambda j: (-np.float32(worth[j]), j))
            excess = len(ranked) + len(self.required) - len(self._within_budget(ranked))
            if not excess:
                return ranked + dropped
            gone = ranked[-excess // 4 :]
            dropped = gone + dropped
            fit.remove(grid for grid in fit.by_grid() if grid.columns.intersection(gone))
            fit.sweep(_SWEEPS)

    def _extended(self, fit: Backfit, column: int) -> Backfit:
        """A copy of `fit` with `column` and its pairs."""
        fit, new = fit.copy(), self.singles[column].copy()
        fit.trial(new.terms)
        fit.add(new.terms)
        fit.sweep(_SWEEPS)
        terms = fit.by_grid()
        fitted = [Single(terms[s.grid], s.shares) for s in self.singles.values() if s.grid in terms]
        pairs = [
            p for p in pairs_of(fitted, self.rows) if new.grid in (p.first.fine, p.second.fine)
        ]
        add_pairs(fit, pairs, 1, self.n_jobs)
        return fit

    def _gains(self, fit: Backfit, columns: list[int]) -> NDArray[np.float64]:
        slopes = fit.slopes()
        parts = map_chunks(
            lambda at: [
                judge(self.singles[j].copy().terms, slopes, fit.excess) for j in columns[at]
            ],
            len(columns),
            8,
            self.n_jobs,
        )
        return np.concatenate(parts)

    def _forward(self, among: Sequence[int], hints: Sequence[int], costs: NDArray) -> list[int]:
        """Add the column of most evidence per cost, again and again. The next hint is tried too."""
        fit, chosen = Backfit(self.rows, self.tick), list(self.required)
        for column in filter(self.singles.__contains__, chosen):
            fit = self._extended(fit, column)
        while len(chosen) < _LONGEST_FORWARD:
            is_affordable = self.constraints.affordable(chosen)
            if not (rest := [j for j in among if is_affordable[j]]):
                break
            merits = np.float32(self._gains(fit, rest) / costs[rest])
            tried = [rest[at] for at in np.argsort(-merits, kind="stable")[:_TRIED]]
            tried += [j for j in hints if j in rest and j not in tried][:1]
            fits, before = {j: self._extended(fit, j) for j in tried}, fit.evidence()
            gains = np.array([(fits[j].evidence() - before) / costs[j] for j in tried], np.float32)
            chosen.append(tried[np.argmax(gains)])
            fit = fits[chosen[-1]]
        return chosen

    def order(self) -> list[int]:
        """The best list found, ordered so that its first few columns are a good choice too."""
        ranked = self._backward()
        backward, columns = self._within_budget(ranked), list(self.singles)
        # By evidence per cost, a cheap column can crowd out a better one: try without costs too.
        pricings = [self.costs, np.ones(self.costs.size)][: 1 + (np.ptp(self.costs) > 0)]
        rivals = [self._within_budget(self._forward(columns, ranked, c) + ranked) for c in pricings]
        sets = {frozenset(order): order for order in (backward, *rivals[::-1])}
        best = max(sets.values(), key=lambda order: np.float32(self._grown(order).evidence()))
        if best is backward:
            among = [j for j in backward if j in self.singles]
            best = self._forward(among, ranked, self.costs) + backward
        return self._within_budget(best + columns)
