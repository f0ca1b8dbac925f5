"""From a sample to rankers with their calibration, with given settings or with validated ones."""

from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import sigmoid
from sparseauc.fitting.base import Fitted, Fitter
from sparseauc.fitting.budgets import fit_on, input_order, validate_inputs
from sparseauc.fitting.sample import Fold, Sample
from sparseauc.fitting.search import Candidate, Choices, Trials
from sparseauc.fitting.settings import Settings
from sparseauc.fitting.weights import pieces
from sparseauc.model.calibration import SAME_RATE, Calibration, logit
from sparseauc.model.measures import Ranked
from sparseauc.model.ranker import Ranker
from sparseauc.solvers.linalg.newton import log_loss

_SCORE_STEPS = 200  # to a standard deviation; finer scores take longer, and give the same AUC


def _has_budget(sample: Sample) -> bool:
    return sample.constraints is not None and np.isfinite(sample.constraints.budget)


def calibrated(fit: Fitted, sample: Sample, target: int, n_jobs: int | None) -> Fitted:
    """`fit` with Platt's calibration on the rows of `sample`."""
    scores = fit.ranker.scores(sample.X, n_jobs)
    calibration = Calibration.platt(scores, sample.targets[target], sample.weights)
    return fit._replace(ranker=replace(fit.ranker, calibration=calibration), scores=scores)


def fit_calibrated(fitter: Fitter, settings: Settings, sample: Sample) -> list[Fitted]:
    """A ranker for each target, calibrated on the rows that it learned from."""
    if _has_budget(sample):
        given = Candidate(settings.k, settings.ridge, settings.bandwidth)
        fits = fit_on(fitter, settings, sample, input_order(fitter, settings, sample), given)
    else:
        fits = fitter.fit_left_out(settings, sample)
    if fitter.calibrates:
        return fits
    return [calibrated(fit, sample, target, settings.n_jobs) for target, fit in enumerate(fits)]


def may_overfit(fitter: Fitter, fit: Fitted, sample: Sample, target: int) -> bool:
    """Whether chance may explain much of what the ranker gains on its own training rows."""
    ranker, weights, positive = fit.ranker, sample.row_weights, sample.targets[target]
    constant = np.full(weights.size, logit(ranker.calibration.prevalence))
    least = fitter.sure_gain(ranker.features.size, sample.X.shape[1])
    log_odds = fit.log_odds(sample)
    gain = log_loss(constant, positive, weights) - log_loss(log_odds, positive, weights)
    return bool(np.ptp(log_odds)) and gain < least  # a constant has learned nothing to doubt


def _ranked(log_odds: NDArray, samples: list[Sample], target: int) -> Ranked:
    """The measures of the samples' rows, end to end, with each observation as a row."""
    sizes = pieces(np.concatenate([sample.observations for sample in samples]))
    positive = np.concatenate([sample.targets[target] for sample in samples])
    weights = np.concatenate([sample.row_weights for sample in samples]) / sizes
    groups = [sample.groups for sample in samples if sample.groups is not None]
    rows = np.repeat(np.arange(sizes.size), sizes)
    members = np.concatenate(groups)[rows] if groups else None
    return Ranked.of(sigmoid(log_odds)[rows], positive[rows], weights[rows], groups=members)


def left_out_reference(fitter: Fitter, fit: Fitted, sample: Sample) -> dict[str, float]:
    """The summary that a model keeps, from its training rows, each scored as if left out.

    This stands in for validation where the rows are independent and the fit is far from
    overfitting. A kernel that cannot tell each row's influence is taken to spread it evenly.
    """
    (positive,), weights, log_odds = sample.targets, sample.row_weights, fit.left_out
    if log_odds is None:
        log_odds = fit.log_odds(sample)
        risks = sigmoid(log_odds)
        information = weights @ (risks * (1 - risks)) + 1
        variance = fitter.freedom * fit.ranker.features.size / information
        log_odds = log_odds - variance * weights / sample.observations * (positive - risks)
    step = float(np.std(log_odds)) / _SCORE_STEPS + 1e-12
    return _ranked(np.rint(log_odds / step) * step, [sample], 0).summary()


def _rate(sample: Sample, target: int) -> float:
    return float(np.average(sample.targets[target], weights=sample.weights))


def _without_own_rates(log_odds: NDArray, target: int, folds: list[Fold]) -> NDArray[np.float64]:
    """Validation log-odds, less those of the rate that each fold trained on.

    A fold that holds out a group of high risk trains on a low rate. Pooled as they are, the folds
    would make the model seem far less sure than it may be, and its risks too low.
    """
    rates = np.array([logit(_rate(train, target)) for train, _ in folds])
    return log_odds - np.repeat(rates, [valid.X.shape[0] for _, valid in folds])


class Judged(NamedTuple):
    """What the validation rows say of one candidate, for one target.

    Attributes
    ----------
    calibration : Calibration
        Of the scores that were validated.
    summary : dict
        The AUC and the rates, as `Model.held_out` keeps them.
    of_log_odds : bool
        Whether those scores were log-odds less those of the training rate, and not raw scores.
    """

    calibration: Calibration
    summary: dict[str, float]
    of_log_odds: bool

    @classmethod
    def of(
        cls,
        trials: Trials,
        point: Candidate,
        target: int,
        folds: list[Fold],
        of_log_odds: bool = True,
    ) -> Self:
        """From the validation scores of `point`."""
        scores, positive, weights = trials.held_out(point, target, folds)
        if of_log_odds:
            scores = _without_own_rates(scores, target, folds)
        held = Calibration.platt(scores, positive, weights)
        ranked = _ranked(held.slope * scores + held.intercept, [v for _, v in folds], target)
        return cls(held, ranked.summary(trials.mean(point)), of_log_odds)

    def applied(self, ranker: Ranker, sample: Sample, target: int) -> Ranker:
        """`ranker` with this calibration.

        The rate is always that of all the training rows. Validation rows that are the latest, or
        that have another rate, give only the slope.
        """
        held, rate = self.calibration, _rate(sample, target)
        calibration, in_training = held, ranker.calibration
        if self.of_log_odds:
            calibration = replace(in_training, intercept=in_training.intercept - logit(rate)).then(
                held
            )
        if sample.has_time or abs(logit(held.prevalence) - logit(rate)) > SAME_RATE:
            scores = ranker.scores(sample.X)
            calibration = calibration.levelled(scores, sample.targets[target], sample.weights)
        return replace(ranker, calibration=replace(calibration, prevalence=rate))


def judged_as_given(fitter: Fitter, settings: Settings, folds: list[Fold]) -> list[Judged]:
    """Validate the log-odds of the fit with these settings, for each target."""
    n_targets = len(folds[0][0].targets)
    point, trials = Candidate(None, None, None), Trials(len(folds), n_targets)
    given = Candidate(settings.k, settings.ridge, settings.bandwidth)
    for fold, (train, valid) in enumerate(folds):
        fits = fit_calibrated(fitter, fitter.settled(settings, train, given), train)
        for target, (ranker, *_) in enumerate(fits):
            trials.record(point, fold, target, ranker.log_odds(valid.X, settings.n_jobs), valid)
    return [Judged.of(trials, point, target, folds) for target in range(n_targets)]


def judged_in_place(fits: list[Fitted], folds: list[Fold]) -> list[Judged]:
    """`judged_as_given` for fits that can repeat themselves, on `Training.folds_of_places`."""
    point, trials = Candidate(None, None, None), Trials(len(folds), len(fits))
    for (fold, (train, valid)), (target, fit) in product(enumerate(folds), enumerate(fits)):
        assert fit.scores_from
        scores = fit.scores_from(train)
        own = Calibration.platt(scores[train.X[:, 0]], train.targets[target], train.weights)
        trials.record(point, fold, target, own.slope * scores[valid.X[:, 0]] + own.intercept, valid)
    return [Judged.of(trials, point, target, folds) for target in range(len(fits))]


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
            (train.narrowed(np.sort(fold_order))[0], valid.narrowed(np.sort(fold_order))[0])
            for (train, valid), fold_order in zip(folds, orders, strict=True)
        ]
        searched = fitter.search(settings, sample.narrowed(np.sort(order))[0], narrow, choices)
        candidate = searched.choice(narrow)
        trials = validate_inputs(fitter, settings, folds, orders, candidate)
        errors = {count: trials.delong_error(folds, count) for count in trials.aucs}
        point = trials.best()
        point = trials.smallest_within(errors[point] * smallest, point)
        fits = fit_on(fitter, settings, sample, order[: point.inputs], candidate)
        rankers = [fit.ranker for fit in fits]
        curve = {
            "inputs": np.array([count.inputs for count in errors]),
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
        judged = Judged.of(trials, point, target, folds, fitter.calibrates)
        rankers[target] = judged.applied(ranker, sample, target)
    settings = fitter.settled(settings, sample, candidate)
    kept = judged.summary if len(rankers) == 1 else None
    return Validated(
        rankers, settings, candidate, trials.mean(point), searched.results(folds), curve, kept
    )
