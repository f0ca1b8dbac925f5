"""Fitting a model on some of a cohort's rows, and measuring it on others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from sparseauc.core.errors import DataWarning, DriftWarning, silenced
from sparseauc.core.splits import Split
from sparseauc.data.layout import Layout
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.estimators.deployment import budget_threshold
from sparseauc.evaluation.budgets import odds_as_new
from sparseauc.evaluation.cohort import Cohort
from sparseauc.evaluation.rows import Rows
from sparseauc.fitting.folds import make_folds
from sparseauc.model.calibration import SAME_RATE
from sparseauc.model.measures import Estimate, Ranked

_TUNING_FOLDS = 3

Fitting = Callable[[NDArray], BaseSparseAUC]  # from row numbers to a new, fitted estimator


def validation_folds(rows: Rows, n_folds: int, seed: int) -> list[Split]:
    """The folds that tune a fit of these rows."""
    strata = rows.strata
    y = strata.positive.astype(np.int8)
    return make_folds(n_folds, None, y, None, strata.group, seed, strata.time)


def _weighted_as(part: Rows, early: Rows) -> NDArray[np.float64] | None:
    """Weights that give some of the `early` rows the rate of them all.

    The groups that a split in time leaves out are those with late rows. They are the larger ones,
    and so may well be those of one class.
    """
    (down, up), (all_down, all_up) = (
        np.bincount(rows.positive, rows.weights, 2) for rows in (part, early)
    )
    factor = (all_down / all_up) / (down / up)
    if abs(np.log(factor)) <= SAME_RATE:
        return part.weights
    return np.where(part.positive, 1.0, factor) * (1 if part.weights is None else part.weights)


def fitted(
    estimator: BaseSparseAUC, rows: Rows, which: NDArray, seed: int, budget: float | None = None
) -> BaseSparseAUC:
    """A clone of an estimator, fitted on some rows.

    Parameters
    ----------
    estimator : estimator
        A `cv` that is None or a number is dealt here, by the rows' groups and times.
    rows : Rows
    which : ndarray of int
        The row numbers to fit on.
    seed : int
    budget : float, optional
        The share of the population to alert on.

    Returns
    -------
    estimator
        Its classes are the rows' own labels.
    """
    model, part = clone(estimator), rows.take(which).counted_again()
    classes = np.array([0, 1], np.int8) if isinstance(rows.labels, Layout) else rows.labels
    model.set_params(pos_label=classes.tolist()[1])
    params = model.get_params()
    if "cv" in params and isinstance(params["cv"], Integral | None):
        n_folds = int(params["cv"] or _TUNING_FOLDS)
        # Only the fit can deal the single rows that a table of counts sums up.
        model.cv = n_folds if rows.are_counts else validation_folds(part, n_folds, seed)
    early, weights = part, part.weights
    if (time := rows.strata.time) is not None:
        # Early rows that were left out for a group's sake still show the rate and the scores.
        early = rows.take(np.flatnonzero(time <= time[which].max()))
        if params.get("solver", "greedy") == "greedy" and not rows.are_counts:
            weights = _weighted_as(part, early)
    origin = None if rows.sampled is None else rows.sampled.origin(which)
    y, strata = classes[part.positive.astype(np.intp)], part.strata
    model._fit_rows(
        part.X,
        y,
        weights,
        strata.group,
        origin,
        time=strata.time,
        identified=True,
        kept=rows.kept,
    )
    if "cv" in params:
        model.cv = params["cv"]
    if budget is not None:
        is_fitted = np.isin(early.positions, part.positions)
        odds = odds_as_new(model.model_, early, is_fitted, model.n_jobs)
        model.threshold = budget_threshold(odds, budget, early.weights)
    return with_roles(model, rows)


def with_roles(model: BaseSparseAUC, rows: Rows) -> BaseSparseAUC:
    """A fitted estimator, which from then on knows the labels and the roles of its rows."""
    if isinstance(rows.labels, Layout):
        model._with_labels(rows.labels)
    roles = replace(rows.roles, label=rows.roles.label or model.model_.roles.label)
    model.model_ = replace(model.model_, roles=roles)
    return model


@dataclass(frozen=True)
class HeldOut:
    """The risks and alerts that rows got from fits that had not seen them.

    Attributes
    ----------
    rows : Rows
    risks, alerts : ndarray
    mean_auc : float or None
        The mean over the folds, if several fits gave the risks. Their scales differ slightly, so
        the AUC of the pooled risks would be too low.
    """

    rows: Rows
    risks: NDArray[np.float64]
    alerts: NDArray[np.bool_]
    mean_auc: float | None = None

    def ranked(self, scores: NDArray | None = None) -> Ranked:
        """The rows by their risks, or by other `scores`."""
        rows, scores = self.rows, self.risks if scores is None else scores
        return Ranked.of(scores, rows.positive, rows.weights, groups=rows.strata.group)

    @cached_property
    def auc(self) -> Estimate:
        """The AUC, with an interval that allows for groups, copies and weights."""
        return self.ranked().auc(self.mean_auc)

    def remembered_by(self, model: BaseSparseAUC) -> BaseSparseAUC:
        """An estimator, with these rows' measures as the reference that monitoring uses."""
        model.model_ = replace(model.model_, held_out=self.ranked().summary(self.mean_auc))
        return model


def _scored(model: BaseSparseAUC, rows: Rows) -> HeldOut:
    with silenced(DriftWarning):  # the figure itself shows what any difference costs
        risks = model.predict_risk(rows.X)
    assert model.threshold_ is not None  # there are two classes
    return HeldOut(rows, risks, risks > model.threshold_)


def cross_validated(fit: Fitting, cohort: Cohort) -> HeldOut:
    """Measure a way of fitting on each of a cohort's splits, without its warnings."""
    rows, repeats = cohort.rows, len(cohort.deals)
    risks, alerts = np.zeros((2, rows.positive.size))
    aucs, sizes = [], []
    for train, test in (split for deal in cohort.deals for split in deal):
        with silenced(DataWarning):
            part = _scored(fit(train), rows.take(test))
        risks[test] += part.risks / repeats
        alerts[test] += part.alerts / repeats
        if rows.strata.independent(test):
            aucs.append(part.auc.value)
            sizes.append(rows.sizes(test).min())
    held = cohort.held_out
    mean_auc = float(np.average(aucs, weights=sizes))
    return HeldOut(rows.take(held), risks[held], alerts[held] > 0.5, mean_auc)


def measured(fit: Fitting, cohort: Cohort) -> tuple[BaseSparseAUC, HeldOut]:
    """The model of a cohort's training rows, and what the held-out rows say of it.

    Parameters
    ----------
    fit : callable
        From row numbers to a new, fitted estimator.
    cohort : Cohort

    Returns
    -------
    model : estimator
        It has the held-out measures as its reference.
    held_out : HeldOut
    """
    model = fit(cohort.train)
    if cohort.is_cross_validated:
        held_out = cross_validated(fit, cohort)
    else:
        held_out = _scored(model, cohort.rows.take(cohort.held_out))
    return held_out.remembered_by(model), held_out
