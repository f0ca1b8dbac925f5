"""Platt's fit at its edges."""

import numpy as np
import pytest

from sparseauc.model.calibration import Calibration, logit
from sparseauc.solvers.linalg.newton import fit_logistic


@pytest.mark.parametrize("score, rows", [(0.1, 40), (0.7, 333), (-1.2039, 49)])
def test_equal_scores_give_the_prevalence(score, rows):
    fitted = Calibration.platt(np.full(rows, score), np.arange(rows) < 10, None)
    assert fitted.slope * score + fitted.intercept == pytest.approx(logit(10 / rows), abs=1e-9)


@pytest.mark.parametrize("shape", ["overlapping", "separable", "rare", "outlier", "weighted"])
def test_platt_is_logistic_regression_on_softened_labels(shape):
    rng = np.random.default_rng(0)
    positive = np.arange(5000) < (3 if shape == "rare" else 1500)
    scores = 100 + rng.normal(size=5000) + (50 if shape == "separable" else 2) * positive
    scores[0] += 1e5 if shape == "outlier" else 0
    weights = 1 + rng.exponential(20, 5000) if shape == "weighted" else np.ones(5000)
    down, up = np.bincount(positive, weights)
    targets = np.where(positive, (up + 1) / (up + 2), 1 / (down + 2))
    (slope,), intercept = fit_logistic(scores[:, None], targets, weights, 0.0)
    ours = Calibration.platt(scores, positive, weights)
    assert (ours.slope, ours.intercept) == pytest.approx((slope, intercept), rel=1e-6)
