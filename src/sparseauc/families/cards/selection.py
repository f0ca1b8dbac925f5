"""Choose a card's rules: forward selection with swaps, on one weighted least-squares problem."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.families.cards.candidates import Options
from sparseauc.fitting.constraints import Constraints

_TRIED = 4  # of the most promising changes, which a sign may rule out
_LEAST_GAIN = 1e-5  # of the target's variance


def signed_solution(gram: NDArray, right: NDArray, signs: NDArray) -> NDArray[np.float64]:
    """The least-squares weights, with 0 for any that would take the wrong sign."""
    weights, free = np.zeros(right.size), np.arange(right.size)
    while free.size:
        free_weights = np.linalg.solve(gram[np.ix_(free, free)], right[free])
        if (wrong := free_weights * signs[free]).min() >= 0:
            weights[free] = free_weights
            break
        free = np.delete(free, wrong.argmin())
    return weights


class Selection:
    """Sets of the candidates in `columns` whose weighted sum comes closest to `target`."""

    def __init__(
        self,
        columns: Sequence[Options],
        target: NDArray,
        weights: NDArray,
        constraints: Constraints,
        least_share: float,
    ) -> None:
        self.constraints, self.least_share = constraints, max(least_share, 1e-9) - 1e-12
        self.rules = [rule for column in columns for rule in column.rules]
        self.owners = np.array([rule.column for rule in self.rules])
        self.signs = np.concatenate([column.signs for column in columns])
        self.places = np.concatenate([column.places for column in columns])
        self.masks = sparse.block_diag([column.masks.T for column in columns], "csr", np.float64)
        self.masks.eliminate_zeros()
        weights = weights / weights.sum()
        target = target - weights @ target
        self.least_gain = _LEAST_GAIN * weights @ target**2 + 1e-300
        starts = np.cumsum([0, *(len(column.masks) for column in columns)])
        spans = [slice(*ends) for ends in zip(starts, starts[1:], strict=False)]
        self.cells = np.zeros((starts[-1], starts[-1]))  # the covariances of all the bins
        for a, b in combinations_with_replacement(range(len(columns)), 2):
            m, n = len(columns[a].masks), len(columns[b].masks)
            block = np.bincount(columns[a].cells * n + columns[b].cells, weights, m * n)
            self.cells[spans[a], spans[b]] = block.reshape(m, n)
            self.cells[spans[b], spans[a]] = block.reshape(m, n).T
        shares = self.cells.diagonal().copy()
        self.cells -= np.outer(shares, shares)
        self.variances = (inside := self.masks @ shares) * (1 - inside)
        sums = [
            np.bincount(column.cells, weights * target, len(column.masks)) for column in columns
        ]
        self.right = self.masks @ np.concatenate(sums)
        self._covariances: dict[int, NDArray] = {}

    def _with(self, chosen: list[int]) -> NDArray[np.float64]:
        """The covariance of every candidate with each of those `chosen`."""
        for at in set(chosen) - self._covariances.keys():
            bins = self.masks.indices[slice(*self.masks.indptr[at : at + 2])]
            self._covariances[at] = self.masks @ self.cells[bins].sum(axis=0)
            self._covariances[at][at] += 1e-12
        return np.array([self._covariances[at] for at in chosen]).reshape(-1, self.right.size)

    def value(self, chosen: list[int]) -> float:
        """The part of the target's variance that these rules explain."""
        gram, right = self._with(chosen)[:, chosen], self.right[chosen]
        return float(signed_solution(gram, right, self.signs[chosen]) @ right)

    def _allowed(self, kept: list[int], banned: int) -> NDArray[np.bool_]:
        """The candidates that may join the rules `kept`."""
        read = np.unique(self.owners[kept])
        is_open = self.constraints.affordable(read.tolist())
        is_open[read] = True
        if (lacking := np.setdiff1d(np.flatnonzero(self.constraints.required), read)).size:
            is_open = np.arange(is_open.size) == lacking[0]
        is_near = np.abs(self.places - self.places[kept, None]) < self.least_share
        is_near &= self.owners == self.owners[kept, None]
        is_allowed = is_open[self.owners] & (self.owners != banned) & ~is_near.any(axis=0)
        is_allowed[kept] = False
        return is_allowed

    def _gains(self, chosen: list[int]) -> NDArray[np.float64]:
        """What each candidate would add in place of each chosen rule, and last beside them all."""
        covariances = self._with(chosen)
        inverse = np.linalg.inv(covariances[:, chosen])
        loadings, weights = inverse @ covariances, inverse @ self.right[chosen]
        spreads = self.variances - np.sum(loadings * covariances, axis=0)
        rights, diagonal = self.right - weights @ covariances, inverse.diagonal()[:, None]
        spreads = np.vstack([spreads + loadings**2 / diagonal, spreads])
        rights = np.vstack([rights + loadings * weights[:, None] / diagonal, rights])
        gains = np.copysign(rights**2, np.where(self.signs * rights < 0, -1, 1))
        gains = np.where(spreads > 1e-7 * self.variances, gains / (spreads + 1e-15), -np.inf)
        return (gains - np.r_[weights**2 / diagonal[:, 0], 0][:, None]).astype(np.float32)

    def _grown(self, chosen: list[int], banned: int = -1) -> list[int]:
        """With one more rule, if any is allowed and helps."""
        gains = np.where(self._allowed(chosen, banned), self._gains(chosen)[-1], -np.inf)
        best = int(gains.argmax())
        is_owed = self.constraints.required[self.owners[best]] or not chosen
        is_owed &= self.owners[best] not in self.owners[chosen]
        return (
            [*chosen, best] if gains[best] > (-np.inf if is_owed else self.least_gain) else chosen
        )

    def _swapped(self, chosen: list[int], banned: int = -1) -> list[int]:
        """After every swap of one rule for another that helps."""
        value = self.value(chosen)
        while True:
            gains = self._gains(chosen)[:-1]
            trials: list[list[int]] = []
            for at in np.argsort(-gains.max(axis=1), kind="stable"):
                if gains[at].max() <= self.least_gain or len(trials) == _TRIED:
                    break
                kept = chosen[:at] + chosen[at + 1 :]
                allowed_gains = np.where(self._allowed(kept, banned), gains[at], -np.inf)
                if allowed_gains.max() > self.least_gain:
                    trials.append([*kept, int(allowed_gains.argmax())])
            better = (one for one in trials if self.value(one) > value + self.least_gain)
            if (swap := next(better, None)) is None:
                return chosen
            chosen, value = swap, self.value(swap)

    def _regrown(self, chosen: list[int]) -> list[int]:
        """After every exchange of all one column's rules that helps, as a budget needs."""
        for column in np.unique(self.owners[chosen]):
            if not self.constraints.required[column]:
                trial = [at for at in chosen if self.owners[at] != column]
                for _ in range(len(chosen) - len(trial)):
                    trial = self._grown(trial, column)
                trial = trial and self._swapped(trial)
                if self.value(trial) > self.value(chosen) + self.least_gain:
                    return self._regrown(trial)
        return chosen

    def path(self, k: int) -> Iterator[list[int]]:
        """The best sets found of 1 to `k` rules. They stop growing once no rule helps."""
        chosen: list[int] = []
        for _ in range(k):
            if (grown := self._grown(chosen)) is not chosen:
                chosen = grown
                if len(chosen) >= self.constraints.required.sum():
                    chosen = self._swapped(chosen)
            if chosen and np.isfinite(self.constraints.budget):
                chosen = self._regrown(chosen)
            yield chosen
