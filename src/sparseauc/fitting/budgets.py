"""Holding any kernel to a budget of raw columns: choose the columns, then fit on them alone."""

from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from sparseauc.fitting.base import Fitted, Fitter
from sparseauc.fitting.sample import Fold, Sample
from sparseauc.fitting.search import Candidate, Trials, size_grid
from sparseauc.fitting.settings import Settings


def input_order(fitter: Fitter, settings: Settings, sample: Sample) -> list[int]:
    """The columns to read, first needed first. Several classes take turns to name one."""
    assert sample.constraints
    orders = [fitter.input_order(settings, sample, at) for at in range(len(sample.targets))]
    chosen = np.flatnonzero(sample.constraints.required).tolist()
    for column in chain.from_iterable(zip_longest(*orders)):
        if column is not None and sample.constraints.affordable(chosen)[column]:
            chosen.append(int(column))
    return chosen or [int(sample.constraints.costs.argmin())]


def fit_on(
    fitter: Fitter, settings: Settings, sample: Sample, inputs: list[int], candidate: Candidate
) -> list[Fitted]:
    """Rankers like `candidate` that take all the sample's columns and read only `inputs`."""
    narrow, places = sample.narrowed(np.sort(inputs))
    fits = fitter.fit_left_out(fitter.settled(settings, narrow, candidate), narrow)
    return [  # without `scores_from`, since the labels of all the rows chose the inputs
        Fitted(replace(ranker, features=ranker.features.rebased(places)), left_out)
        for ranker, left_out, *_ in fits
    ]


def validate_inputs(
    fitter: Fitter,
    settings: Settings,
    folds: list[Fold],
    orders: list[list[int]],
    candidate: Candidate,
) -> Trials:
    """Validate `candidate` on the first 1, 2, … columns of each fold's own order.

    Each result is known by its number of `inputs`. Past ten, only some numbers are tried.
    """
    trials, constraints = Trials(len(folds), len(folds[0][0].targets)), folds[0][0].constraints
    least, most = int(constraints.required.sum()) if constraints else 0, max(map(len, orders))
    counts = sorted({max(least, 1), *range(1, min(most, 10) + 1), *size_grid(most, 2)})
    for count in settings.progress([c for c in counts if c >= least], "inputs"):
        point = Candidate(None, None, None, inputs=count)
        for fold, ((train, valid), order) in enumerate(zip(folds, orders, strict=True)):
            for target, (ranker, *_) in enumerate(
                fit_on(fitter, settings, train, order[:count], candidate)
            ):
                scores = ranker.scores(valid.X, settings.n_jobs)
                if fitter.calibrates:
                    scores = scores + ranker.calibration.intercept
                trials.record(point, fold, target, scores, valid)
    return trials
