"""The linear kernel behind the fitters' interface."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sparseauc.families.linear.constrained import ConstrainedFitter, Pool
from sparseauc.families.linear.documents import DocumentFitter, are_documents
from sparseauc.families.linear.fixed import FixedFitter
from sparseauc.families.linear.kernel import FixedKernel
from sparseauc.families.linear.scaling import ColumnStats, Scaling
from sparseauc.fitting.base import BUDGETS, SOLVING
from sparseauc.fitting.sample import Fold, Sample
from sparseauc.fitting.search import Candidate, Choices, Trials
from sparseauc.fitting.settings import Settings

_FEW_ROWS = 200  # of the rarer class, whose validation AUC is then too noisy to choose a ridge


def _chooses_words(settings: Settings, sample: Sample) -> bool:
    """Documents get a logistic model of words, unless another solver or loss is asked for."""
    return settings.is_greedy and settings.refit is not False and are_documents(sample)


class LinearKernel(FixedKernel):
    """The scaled columns themselves, a 0/1 column for each level, and flags for missing values."""

    takes = (*SOLVING, *BUDGETS, "monotonic_cst")
    ridges = (1e-4, 1e-2, 0.1, 1.0, 10.0, 100.0)

    def features(self, settings: Settings, stats: ColumnStats) -> Scaling:
        return stats.scaling()

    def knows_ridge(self, settings: Settings, sample: Sample) -> bool:
        n_rows, n_columns = sample.X.shape
        rarest = min(np.bincount(target, sample.observed, 2).min() for target in sample.targets)
        is_short_and_wide = n_columns >= 10 * n_rows and rarest < _FEW_ROWS
        return is_short_and_wide or _chooses_words(settings, sample)

    def search(
        self, settings: Settings, sample: Sample, folds: list[Fold], choices: Choices
    ) -> Trials:
        if _chooses_words(settings, sample):
            settings = replace(settings, refit=True)
            choices = choices._replace(ridges=choices.ridges or [None])  # type: ignore[list-item]
        return super().search(settings, sample, folds, choices)

    def settled(self, settings: Settings, sample: Sample, candidate: Candidate) -> Settings:
        if candidate.k and candidate.k > sample.X.shape[1]:  # a budget or a fold may lack columns
            candidate = candidate._replace(k=min(candidate.k, self.candidates(settings, sample)))
        return super().settled(settings, sample, candidate)

    def prepared(self, settings: Settings, sample: Sample, stats: ColumnStats) -> FixedFitter:
        if _chooses_words(settings, sample):
            return DocumentFitter(settings, sample, stats)
        asked = sample.constraints
        is_free = asked is None or not (asked.required.any() or asked.signs.any())
        fitter = FixedFitter if is_free else ConstrainedFitter
        return fitter(settings, sample, stats, stats.scaling())

    def input_order(self, settings: Settings, sample: Sample, target: int) -> list[int]:
        """Forward selection of whole columns, by gain for their cost."""
        constraints = sample.constraints
        assert constraints
        settings = replace(
            settings, kernel="linear", solver="greedy", solver_params={}, k=None, refit=False
        )
        fitter = self.prepared(settings, sample, ColumnStats.of(sample.X, sample.weights))
        pool = Pool(fitter, target, None)
        order: list[int] = []
        members = {int(j): np.flatnonzero(pool.owners == j) for j in np.unique(pool.owners)}
        so_far = np.zeros(2)

        def allowed(column: int) -> NDArray:
            of_column = members[column]
            return of_column[pool.residual[of_column] * pool.signs[of_column] >= 0]

        def worth(column: int) -> float:
            if not (of_column := allowed(column)).size:
                return -np.inf
            gain = pool.on_new_rows(*so_far + pool.joint_gain(of_column)) - pool.on_new_rows(
                *so_far
            )
            return gain / max(constraints.costs[column], 1e-12) if gain > 0 else gain

        while fitting := [
            j
            for j, fits in zip(members, constraints.affordable(order)[list(members)], strict=True)
            if fits
        ]:
            order.append(
                int(max([j for j in fitting if constraints.required[j]] or fitting, key=worth))
            )
            if (of_column := allowed(order[-1])).size:
                so_far += pool.joint_gain(of_column)
                pool.enter(of_column)
        return order
