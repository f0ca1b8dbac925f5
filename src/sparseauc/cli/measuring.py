"""Fitting a model on some of a cohort's rows, and measuring it on others."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import InputError
from sparseauc.core.splits import folds
from sparseauc.data.cohort import Cohort
from sparseauc.data.columns import DATE, NUMBER
from sparseauc.data.holdout import split_off_test
from sparseauc.model.measures import Ranked, probability_text

_FEW_TESTED = 20  # rows of the rarer class, below which one test set says little
_OUTER_FOLDS, _REPEATS = 5, 3
_QUICK_ROWS = 5000
_PERIOD = re.compile(r"(?i)^(year|date|yyyymm(dd)?|period|vintage)$|_(year|date)$|timestamp")
_LEANING = 0.05  # of the importance

Fitting = Callable[[NDArray], Any]  # from row numbers to a new, fitted estimator


@dataclass(frozen=True)
class Measured:
    """A model, and the probabilities and alerts that rows got from one that had not seen them."""

    model: Any
    rows: NDArray[np.int64]
    risks: NDArray[np.float64]
    alerts: NDArray[np.bool_]
    auc: float | None = None  # the mean over folds, if several models gave the risks
    how: str = ""

    def ranked(self, cohort: Cohort, scores: NDArray | None = None) -> Ranked:
        """The rows by their risks, or by other `scores`."""
        own = cohort.strata.take(self.rows)
        scores, weights = self.risks if scores is None else scores, cohort.weights_of(self.rows)
        return Ranked.of(scores, own.positive, weights, counts=cohort.counts, groups=own.group)

    def lines(self, cohort: Cohort) -> list[str]:
        """The AUC, and what the alerts find."""
        flagged, cut = self.ranked(cohort, self.alerts.astype(float)), 0.5
        raised = flagged.above(cut)
        auc = self.ranked(cohort).auc(self.auc).text(words="95% interval ")
        return [
            f"Held-out AUC: {auc}{self.how}",
            f"Alerts above a probability of {probability_text(self.model.threshold_)}: "
            f"{raised.rows.sum() / flagged.rows.sum():.1%} of held-out rows, with precision "
            f"{raised.rate().text('.1%')} and recall {flagged.recall(cut).text('.1%')}",
        ]


def on_test_rows(fit: Fitting, cohort: Cohort, train: NDArray, test: NDArray) -> Measured:
    """Fit once, and score the test rows."""
    risks = (model := fit(train)).predict_risk(cohort.rows(test)[0])
    return Measured(model, test, risks, risks > model.threshold_)


def is_small(cohort: Cohort) -> bool:
    """Whether only cross-validation on all the rows can measure a model."""
    strata = cohort.strata
    if strata.time is not None or cohort.population is not None or cohort.counts:
        return False
    splits = folds(strata.positive, _OUTER_FOLDS, 0, strata.group)
    return cohort.sizes(cohort.test).min() < _FEW_TESTED and all(map(strata.can_serve, splits))


def cross_validated(fit: Fitting, cohort: Cohort, seed: int) -> Measured:
    """Fit on all the rows, and measure the same way of fitting by repeated cross-validation."""
    strata, rows = cohort.strata, np.arange(cohort.positive.size)
    repeats = _REPEATS if rows.size <= _QUICK_ROWS else 1
    risks, alerts, aucs = np.zeros(rows.size), np.zeros(rows.size), []
    with warnings.catch_warnings(action="ignore"):  # the last fit gives each one once
        for repeat in range(repeats):
            for split in folds(strata.positive, _OUTER_FOLDS, seed + repeat, strata.group):
                part = on_test_rows(fit, cohort, *split)
                risks[part.rows] += part.risks / repeats
                alerts[part.rows] += part.alerts / repeats
                if (ranked := part.ranked(cohort)).has_both:
                    aucs.append(ranked.auc().value)
    how = f", by {repeats} × {_OUTER_FOLDS}-fold cross-validation"
    return Measured(fit(rows), rows, risks, alerts > 0.5, float(np.mean(aucs)), how)


def on_later_rows(fit: Fitting, cohort: Cohort, model: Any, share: float) -> list[str]:
    """If the model leans on a date, a line on how it fares on rows later than those it learned."""
    schema, shares = model.model_.schema, model.feature_importances_
    is_date = schema.of_kind(DATE)
    for j, name in enumerate(schema.names or ()):
        is_date[j] |= schema.kind(j) == NUMBER and bool(_PERIOD.search(name))
    if cohort.strata.time is not None or (shares * is_date).sum() < _LEANING:
        return []
    name = schema.names[(shares * is_date).argmax()]
    time = np.asarray(cohort.X[name])
    strata = replace(cohort.strata, time=np.nan_to_num(time, nan=np.nanmin(time)))
    start = f"The model leans on the date {name!r}."
    try:
        with warnings.catch_warnings(action="ignore"):
            later = on_test_rows(fit, cohort, *split_off_test(strata, share, 0))
    except InputError as error:
        return [f"{start} Later rows cannot be held out, so they may score far worse: {error}"]
    auc = later.ranked(cohort).auc().text(words="95% interval ")
    return [f"{start} On later rows than it was fitted on, AUC: {auc}"]
