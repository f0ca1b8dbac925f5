"""From a sample to rankers with their calibration, with given settings or with validated ones."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import sigmoid
from sparseauc.fitting.base import Fitter
from sparseauc.fitting.budgets import fit_on, input_order, validate_inputs
from sparseauc.fitting.sample import Fold, Sample
from sparseauc.fitting.search import Candidate, Choices, Trials
from sparseauc.fitting.settings import Settings
from sparseauc.model.calibration import Calibration, logit
from sparseauc.model.measures import Ranked
from sparseauc.model.ranker import Ranker
from sparseauc.solvers.linalg.newton import log_loss


def _has_budget(sample: Sample) -> bool:
    return sample.constraints is not None and np.isfinite(sample.constraints.budget)


def calibrated(ranker: Ranker, sample: Sample, target: int, n_jobs: int | None) -> Ranker:
    """`ranker` with Platt's calibration on the rows of `sample`."""
    scores = ranker.scores(sample.X, n_jobs)
    calibration = Calibration.platt(scores, sample.targets[target], sample.weights)
    return replace(ranker, calibration=calibration)


def fit_calibrated(fitter: Fitter, settings: Settings, sample: Sample) -> list[Ranker]:
    """A ranker for each target, calibrated on the rows that it learned from."""
    if _has_budget(sample):
        given = Candidate(settings.k, settings.ridge, settings.bandwidth)
        rankers = fit_on(fitter, settings, sample, input_order(fitter, settings, sample), given)
    else:
        rankers = fitter.fit(settings, sample)
    if fitter.calibrates:
        return rankers
    return [calibrated(r, sample, target, settings.n_jobs) for target, r in enumerate(rankers)]


def may_overfit(fitter: Fitter, ranker: Ranker, sample: Sample, target: int) -> bool:
    """Whether chance may explain much of what the ranker gains on its own training rows."""
    weights, positive = sample.row_weights, sample.targets[target]
    constant = np.full(weights.size, logit(ranker.calibration.prevalence))
    least = fitter.sure_gain(ranker.features.size, sample.X.shape[1])
    log_odds = ranker.log_odds(sample.X)
    gain = log_loss(constant, positive, weights) - log_loss(log_odds, positive, weights)
    return bool(np.ptp(log_odds)) and gain < least  # a constant has learned nothing to doubt


def tempered(
    fitter: Fitter, settings: Settings, rankers: list[Ranker], folds: list[Fold]
) -> list[Ranker]:
    """Rankers that are only as sure as the same fit proves to be on rows that it has not seen."""
    point, trials = Candidate(None, None, None), Trials(len(folds), len(rankers))
    for fold, (train, valid) in enumerate(folds):
        own = fitter.settled(
            settings, train, Candidate(settings.k, settings.ridge, settings.bandwidth)
        )
        for target, ranker in enumerate(fit_calibrated(fitter, own, train)):
            trials.record(point, fold, target, ranker.log_odds(valid.X, settings.n_jobs), valid)
    held = (Calibration.platt(*trials.held_out(point, at, folds)) for at in range(len(rankers)))
    return [
        replace(r, calibration=r.calibration.then(h)) for r, h in zip(rankers, held, strict=True)
    ]


def held_out_of(
    trials: Trials, point: Candidate, target: int, folds: list[Fold]
) -> tuple[Calibration, dict[str, float]]:
    """The calibration of a point's validation scores, and the summary that a model keeps."""
    scores, positive, weights = trials.held_out(point, target, folds)
    held = Calibration.platt(scores, positive, weights)
    risks = sigmoid(held.slope * scores + held.intercept)
    return held, Ranked.of(risks, positive, weights, counts=True).summary(trials.mean(point))


@dataclass(frozen=True)
class Validated:
    """Rankers fitted on all the rows, and the validation that chose them."""

    rankers: list[Ranker]
    settings: Settings
    candidate: Candidate
    auc: float
    results: dict[str, NDArray]  # a row for each candidate
    input_curve: dict[str, NDArray] | None
    held_out: dict[str, float] | None


def fit_validated(
    fitter: Fitter,
    settings: Settings,
    sample: Sample,
    folds: list[Fold],
    choices: Choices,
    smallest: bool,
) -> Validated:
    """Choose the kernel's settings and, under a budget, the number of columns; then fit.

    `smallest` takes the fewest columns, or without a budget the fewest features, whose AUC is
    within one standard error of the best.
    """
    curve = None
    if _has_budget(sample):
        order, *orders = (
            input_order(fitter, settings, part) for part in (sample, *(fold[0] for fold in folds))
        )
        narrow = [
            (train.narrowed(np.sort(own))[0], valid.narrowed(np.sort(own))[0])
            for (train, valid), own in zip(folds, orders, strict=True)
        ]
        searched = fitter.search(settings, sample.narrowed(np.sort(order))[0], narrow, choices)
        candidate = searched.choice(narrow)
        trials = validate_inputs(fitter, settings, folds, orders, candidate)
        errors = {count: trials.delong_error(folds, count) for count in trials.aucs}
        point = trials.best()
        point = trials.smallest_within(errors[point] * smallest, point)
        rankers = fit_on(fitter, settings, sample, order[: point.k], candidate)
        curve = {
            "inputs": np.array([count.k for count in errors]),
            "auc": np.array([trials.mean(count) for count in errors]),
            "standard_error": np.array(list(errors.values())),
        }
    else:
        searched = trials = fitter.search(settings, sample, folds, choices)
        point = trials.choice(folds)
        if smallest:
            point = trials.smallest_within(trials.standard_error(point, folds), point)
        candidate = point
        rankers = fitter.fit(fitter.settled(settings, sample, candidate), sample)
    for target, ranker in enumerate(rankers):
        held, summary = held_out_of(trials, point, target, folds)
        if fitter.calibrates:  # it validated log-odds, not raw scores
            held = replace(ranker.calibration.then(held), prevalence=held.prevalence)
        rankers[target] = replace(ranker, calibration=held)
    settings = fitter.settled(settings, sample, candidate)
    kept = summary if len(rankers) == 1 else None
    return Validated(
        rankers, settings, candidate, trials.mean(point), searched.results(folds), curve, kept
    )
