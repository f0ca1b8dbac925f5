"""The additive kernel behind the fitters' interface."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import ClassVar

import numpy as np

from sparseauc.core.errors import InputError
from sparseauc.core.threads import single_threaded_blas
from sparseauc.families.tables.backfit import Backfit
from sparseauc.families.tables.features import Tables
from sparseauc.families.tables.finish import finished
from sparseauc.families.tables.growth import grow, prune
from sparseauc.families.tables.rows import Rows
from sparseauc.families.tables.screening import candidates
from sparseauc.families.tables.selection import Selector
from sparseauc.families.tables.weighting import has_uneven_weights, steadier_rows
from sparseauc.fitting.base import BUDGETS, Fitted, Fitter
from sparseauc.fitting.sample import Fold, Sample
from sparseauc.fitting.search import Candidate, Choices, Trials, size_grid
from sparseauc.fitting.settings import Settings
from sparseauc.model.calibration import Calibration
from sparseauc.model.ranker import Ranker
from sparseauc.model.tables import Axis, Lookup


def _ticker(settings: Settings, title: str) -> Callable[[], object]:
    """A function that moves a progress bar on by one."""
    return iter(settings.progress(count(), title)).__next__


class TableFitter:
    """One training set and target, binned once."""

    def __init__(self, settings: Settings, sample: Sample, target: int) -> None:
        self.settings, self.rows = settings, Rows.of(settings, sample, target)
        self.constraints, self.unit = self.rows.constraints, sample.columns.weight_unit
        self.required: list[int] = np.flatnonzero(self.constraints.required).tolist()
        self.singles = candidates(self.rows)
        # A constant column has no term, but a required one must still be read.
        self.idle = sorted(set(self.required) - {one.column for one in self.singles})
        if not sample.is_drawn and has_uneven_weights(self.rows):
            with single_threaded_blas():
                self.rows = steadier_rows(self.rows, self.singles)

    def _room(self, k: int | None) -> int | None:
        if k is not None and k < len(self.required):
            raise InputError(f"k = {k} cannot hold {len(self.required)} `required` columns.")
        return k and k - len(self.idle)

    def fit(self, k: int | None) -> Backfit:
        """The terms of at most `k` tables."""
        tick, n_jobs = _ticker(self.settings, "sweeps over the tables"), self.settings.n_jobs
        with single_threaded_blas():
            return grow(self.rows, self.singles, self.required, self._room(k), n_jobs, tick)

    def shrink(self, fit: Backfit, k: int) -> None:
        """Cut `fit` down to at most `k` tables."""
        with single_threaded_blas():
            prune(fit, self.required, self._room(k))

    def ranker(self, fit: Backfit, counted: bool = False) -> Ranker:
        """The tables of `fit`. Their sum and the intercept are the log-odds, as they stand."""
        with single_threaded_blas():
            lookups, intercept = finished(fit, self.unit if counted else None)
        rows = self.rows
        for j in self.idle or ([] if lookups else [0]):
            axis = Axis(j, bool(rows.is_category[j]), np.zeros(0))
            bins, stats = axis.bins(rows.column(j)), np.zeros((2, 3))
            stats[:, 0] = self.unit * np.bincount(bins, rows.population, 2)
            stats[:, 1] = self.unit * np.bincount(bins, rows.population * rows.positive, 2)
            lookups.append(Lookup((axis,), np.zeros(2, np.float32), stats=stats))
        prevalence = float(np.average(rows.positive, weights=rows.population))
        calibration = Calibration(1.0, intercept, prevalence)
        return Ranker(Tables.of(lookups), np.ones(len(lookups)), calibration)

    def input_order(self) -> list[int]:
        """The columns to read within the budget, first needed first."""
        tick, n_jobs = _ticker(self.settings, "sweeps to choose inputs"), self.settings.n_jobs
        with single_threaded_blas():
            return Selector(self.rows, self.singles, self.constraints, n_jobs, tick).order()


@dataclass
class _TableTrials(Trials):
    """The evidence has sized the largest model already, with less noise than validation can."""

    def choice(self, folds: object) -> Candidate:
        return max(self.aucs, key=lambda point: point.k or 0)


class AdditiveKernel(Fitter):
    """A sum of tables over single columns and pairs."""

    coded = calibrates = True
    takes: ClassVar[tuple[str, ...]] = (
        *BUDGETS,
        "monotonic_cst",
        "special_values",
        "pairs",
        "gaps",
    )

    def sure_gain(self, k: int, width: int) -> float:
        """The priors let noise gain about 1 for each column, however many tables it gets."""
        return 5.0 + 4 * width

    def fit(self, settings: Settings, sample: Sample) -> list[Ranker]:
        return [fitted.ranker for fitted in self._fit_tables(settings, sample)]

    def fit_left_out(self, settings: Settings, sample: Sample) -> list[Fitted]:
        return self._fit_tables(settings, sample)

    def _fit_tables(self, settings: Settings, sample: Sample) -> list[Fitted]:
        fits = []
        for target in range(len(sample.targets)):
            fitter = TableFitter(settings, sample, target)
            fit = fitter.fit(settings.k)
            fits.append(Fitted(fitter.ranker(fit, counted=True), fit.left_out()))
        return fits

    def search(
        self, settings: Settings, sample: Sample, folds: list[Fold], choices: Choices
    ) -> Trials:
        fits, n_targets = {}, len(sample.targets)
        for fold, target in np.ndindex(len(folds), n_targets):
            fitter = TableFitter(settings, folds[fold][0], target)
            fits[fold, target] = fitter, fitter.fit(max(choices.sizes or [0]) or choices.largest_k)
        most = (
            max(len(fit.by_grid()) + len(table_fitter.idle) for table_fitter, fit in fits.values())
            or 1
        )
        least = len(fitter.required)
        sizes = choices.sizes or [k for k in size_grid(most, 1) if k >= least]
        trials = (Trials if choices.sizes else _TableTrials)(len(folds), n_targets)
        for (fold, target), (fitter, fit) in fits.items():
            for k in reversed(sizes):
                fitter.shrink(fit, k)
                bound = choices.largest_k if k == most and not choices.sizes else k
                scores = fitter.ranker(fit).log_odds((valid := folds[fold][1]).X, settings.n_jobs)
                trials.record(Candidate(k, None, None, (bound,)), fold, target, scores, valid)
        return trials

    def settled(self, settings: Settings, sample: Sample, candidate: Candidate) -> Settings:
        """The first detail of a validated candidate is its bound on the tables, if it has one."""
        bound = candidate.detail[0] if candidate.detail else candidate.k
        return super().settled(settings, sample, candidate._replace(k=bound))

    def input_order(self, settings: Settings, sample: Sample, target: int) -> list[int]:
        return TableFitter(settings, sample, target).input_order()
