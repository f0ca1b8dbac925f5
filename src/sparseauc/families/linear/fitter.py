"""The linear kernel behind the fitters' interface."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix
from sparseauc.families.linear.constrained import ConstrainedFitter, Pool
from sparseauc.families.linear.fixed import FixedFitter
from sparseauc.families.linear.kernel import FixedKernel
from sparseauc.families.linear.scaling import ColumnStats, Scaling
from sparseauc.fitting.base import BUDGETS, SOLVING
from sparseauc.fitting.sample import Fold, Sample
from sparseauc.fitting.search import Choices, Trials
from sparseauc.fitting.settings import Settings
from sparseauc.model.ranker import Ranker
from sparseauc.solvers.linalg.covariances import Separation, from_rows

_VOCABULARY = 1000
_WORDS_RIDGE = 1.0


def _counts_words(X: Matrix) -> bool:
    """Whether the rows are like documents: wide, mostly zero, and else whole and positive."""
    if X.shape[1] < _VOCABULARY:
        return False
    some = sparse.csr_array(X[:: max(1, X.shape[0] // 50)])
    is_counted = not np.any(some.data % 1) and np.all(some.data >= 0)
    return bool(is_counted and 10 * some.nnz < some.shape[0] * some.shape[1])


def _for_words(settings: Settings, X: Matrix) -> Settings:
    """By default, counts of words get logistic weights."""
    if not settings.is_greedy or settings.refit is not None or not _counts_words(X):
        return settings
    return replace(
        settings, refit=True, ridge=_WORDS_RIDGE if settings.ridge is None else settings.ridge
    )


class _WordsFitter(FixedFitter):
    """Chooses words by whether they occur. Their bursts would sway the square loss."""

    def separate(self, positive: NDArray, n_columns: int) -> Separation:
        occurs = sparse.csr_array(self.matrix, copy=True)
        is_word = self.features.base.centre[occurs.indices] == 0
        occurs.data[is_word] = np.sign(occurs.data[is_word])
        return from_rows(occurs, positive, self.sample.weights, n_columns, self.settings.n_jobs)


class LinearKernel(FixedKernel):
    """The scaled columns themselves, a 0/1 column for each level, and a flag for gaps."""

    takes = (*SOLVING, *BUDGETS, "monotonic_cst")
    ridges = (1e-4, 1e-2, 0.1, 1.0, 10.0, 100.0)

    def features(self, settings: Settings, stats: ColumnStats) -> Scaling:
        return stats.scaling()

    def fit(self, settings: Settings, sample: Sample) -> list[Ranker]:
        return super().fit(_for_words(settings, sample.X), sample)

    def search(
        self, settings: Settings, sample: Sample, folds: list[Fold], choices: Choices
    ) -> Trials:
        return super().search(_for_words(settings, sample.X), sample, folds, choices)

    def prepared(self, settings: Settings, sample: Sample, stats: ColumnStats) -> FixedFitter:
        asked = sample.constraints
        is_free = asked is None or not (asked.required.any() or asked.signs.any())
        free = _WordsFitter if settings.refit and _counts_words(sample.X) else FixedFitter
        return (free if is_free else ConstrainedFitter)(settings, sample, stats, stats.scaling())

    def input_order(self, settings: Settings, sample: Sample, target: int) -> list[int]:
        """Forward selection of whole columns, by gain for their cost."""
        constraints = sample.constraints
        assert constraints
        settings = replace(settings, kernel="linear", solver="greedy", solver_params={}, k=None)
        fitter = self.prepared(settings, sample, ColumnStats.of(sample.X, sample.weights))
        pool = Pool(fitter, target, None)
        order: list[int] = []
        members = {int(j): np.flatnonzero(pool.owners == j) for j in np.unique(pool.owners)}
        so_far = np.zeros(2)

        def allowed(column: int) -> NDArray:
            own = members[column]
            return own[pool.residual[own] * pool.signs[own] >= 0]

        def worth(column: int) -> float:
            if not (own := allowed(column)).size:
                return -np.inf
            gain = pool.on_new_rows(*so_far + pool.joint_gain(own)) - pool.on_new_rows(*so_far)
            return gain / max(constraints.costs[column], 1e-12) if gain > 0 else gain

        while fitting := [
            j
            for j, fits in zip(members, constraints.affordable(order)[list(members)], strict=True)
            if fits
        ]:
            order.append(
                int(max([j for j in fitting if constraints.required[j]] or fitting, key=worth))
            )
            if (own := allowed(order[-1])).size:
                so_far += pool.joint_gain(own)
                pool.enter(own)
        return order
