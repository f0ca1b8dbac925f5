"""The shortcuts of a fit's checks and profile, against their plain definitions."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sparseauc import SparseAUCClassifier
from sparseauc.data.copies import copied_rows, equal_rows
from sparseauc.data.patterns import patterns
from sparseauc.model import chance
from sparseauc.model.explanations import explain
from sparseauc.model.magnitudes import TrainingMagnitudes
from sparseauc.model.profile_values import held_values

FORMS = [np.asarray, sparse.csr_array]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("decimals", [0, 6])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_held_values_are_those_of_each_column(form, decimals, is_weighted):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(200, 9)) * (rng.random((200, 9)) < 0.4)).round(decimals)
    X[:, 0], X[:, 1], X[:, 2], X[::7, 3] = 0, np.nan, 5, np.nan
    amounts = rng.random((2, 200)) if is_weighted else np.ones((1, 200))
    columns = held_values(form(X), amounts if is_weighted else None)
    for column, held in zip(X.T, columns, strict=True):
        distinct = np.unique(column[~np.isnan(column)])
        sums = amounts @ np.c_[column[:, None] == distinct, np.isnan(column)]
        np.testing.assert_array_equal(held.distinct, distinct)
        np.testing.assert_allclose(held.sums, sums)
        np.testing.assert_allclose(held.shares * sums[0, :-1].sum(), sums[0, :-1])


def test_the_likeness_of_bins_is_the_greatest_of_any_bin():
    rng = np.random.default_rng(0)
    groups, weights = rng.integers(300, size=600), rng.random(600)
    bins = np.where(rng.random(600) < 0.7, groups % 4, rng.integers(4, size=600))
    errors = [weights * ((bins == at) - np.average(bins == at, weights=weights)) for at in range(4)]
    expected = max(chance.likeness(of_bin, groups) for of_bin in errors)
    grouped = chance.Grouped(groups, weights)
    sums = np.bincount(bins, weights), np.bincount(bins, weights**2)
    parts = np.array([*sums, *grouped.pairs(bins[grouped.rows], 4)])[:, None]
    assert 0.2 < expected < 0.8
    assert grouped.bin_likeness(*parts) == pytest.approx([expected])


@pytest.mark.parametrize("form", FORMS)
def test_importances_and_mean_shares_are_those_of_the_explanation(form):
    rng = np.random.default_rng(0)
    X, weights = rng.poisson(0.3, (400, 12)).astype(float), rng.random(400)
    y = X[:, :3].sum(axis=1) + rng.normal(size=400) > 1
    model = SparseAUCClassifier(4, kernel="linear").fit(form(X), y, weights).model_
    explanation = explain(model, X)
    means = np.average(explanation.contributions, 0, weights) / model.rankers[0].calibration.slope
    np.testing.assert_allclose(model.importances, explanation.importances(weights))
    np.testing.assert_allclose(model.profile.means[0, :-1], means, atol=1e-12)


@pytest.mark.parametrize("form", [*FORMS, pd.DataFrame])
def test_rows_that_differ_in_one_late_or_tiny_cell_are_not_equal(form):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 100)).round(1)[rng.integers(40, size=400)]
    X[:, 20], X[X[:, 0] > 1, 50] = 1e30, np.nan
    X[rng.integers(400, size=60), rng.integers(21, 100, size=60)] = 7
    expected = pd.factorize(np.array([(row + 0.0).tobytes() for row in X], object))[0]
    np.testing.assert_array_equal(equal_rows(form(X)), expected)
    np.testing.assert_array_equal(patterns(sparse.csr_array(X)), expected)


def test_copies_are_found_when_only_the_last_column_makes_them_rare():
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(2, size=(300, 6)), np.zeros((300, 30)), rng.normal(size=300)]
    X, positive = np.tile(X, (2, 1)), np.tile(rng.random(300) < 0.3, 2)
    np.testing.assert_array_equal(copied_rows(X, positive), np.tile(np.arange(300), 2))
    assert copied_rows(X[:, :-1], positive) is None


def test_the_magnitudes_of_short_columns_are_those_of_each_alone():
    X = np.random.default_rng(0).poisson([0, 0.05, 1, 6], (301, 4)).astype(float)
    magnitudes = TrainingMagnitudes(4)
    for at, held in enumerate(held_values(X, None)):
        magnitudes.add(at, held, [])
    expected = [[0.0] * 5] + [
        [np.mean(x > 0), 0, *np.quantile(x[x > 0], [0.25, 0.5, 0.75], method="inverted_cdf")]
        for x in X.T[1:]
    ]
    np.testing.assert_allclose(magnitudes.finished(), expected)
