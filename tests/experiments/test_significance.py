"""The intervals and tests, against SciPy's and against known truths."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sparseauc.experiments.reporting.significance import (
    MARGIN,
    gap_between,
    gap_to_published,
    mean_gap,
)

RNG = np.random.default_rng(0)
A, B, C = (pd.Series(RNG.normal(size=size)) for size in (5, 5, 8))


@pytest.mark.parametrize(
    ("gap", "test"),
    [
        (gap_between(A, B), stats.ttest_rel(A, B)),
        (gap_between(A, B[::-1]), stats.ttest_rel(A, B)),
        (gap_between(A, C), stats.ttest_ind(A, C, equal_var=False)),
        (gap_between(A, B[:1]), stats.ttest_ind(A, B[:1])),
        (gap_between(A), stats.ttest_1samp(A, 0)),
        (gap_to_published(A, C.mean(), C.std(), 8), stats.ttest_ind(A, C, equal_var=False)),
    ],
)
def test_the_tests_and_intervals_are_scipys(gap, test):
    assert 2 * min(gap.p_above(), gap.p_below()) == pytest.approx(test.pvalue)
    assert gap.interval() == pytest.approx(tuple(test.confidence_interval()))
    assert (gap.p_above() < 0.5) == (test.statistic > 0)


def test_single_runs_show_nothing_and_identical_ones_a_tie():
    single = gap_between(A[:1], B[:1])
    assert single.p_above() == 0.5 and not single.is_equivalent(100)
    same = gap_between(A, A)
    assert same.p_above() == same.p_below() == 0.5 and same.is_equivalent()


def test_a_gap_of_the_margin_is_seldom_called_a_tie_and_none_mostly_is():
    noise = 0.003 * np.random.default_rng(1).normal(size=(400, 15))
    assert np.mean([gap_between(pd.Series(row + MARGIN)).is_equivalent() for row in noise]) < 0.07
    assert np.mean([gap_between(pd.Series(row)).is_equivalent() for row in noise]) > 0.95


def test_the_interval_of_a_mean_over_datasets_covers():
    rng, covered = np.random.default_rng(2), []
    for _ in range(300):
        runs = [rng.normal(0.01, 0.02, 15), rng.normal(0, 0.002, 3), rng.normal(0.02, 0.01, 3)]
        low, high = mean_gap([gap_between(pd.Series(own)) for own in runs]).interval()
        covered.append(low < 0.01 < high)
    assert 0.92 < np.mean(covered) < 0.99
