"""Platt's fit at its edges."""

import numpy as np
import pytest

from sparseauc.model.calibration import Calibration, logit


@pytest.mark.parametrize("score, rows", [(0.1, 40), (0.7, 333), (-1.2039, 49)])
def test_equal_scores_give_the_prevalence(score, rows):
    fitted = Calibration.platt(np.full(rows, score), np.arange(rows) < 10, None)
    assert fitted.slope * score + fitted.intercept == pytest.approx(logit(10 / rows), abs=1e-9)
