"""The compiled steps against the same posterior written out in NumPy, as a Gaussian process."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from sparseauc.families.tables import fit_loops as backfit
from sparseauc.families.tables.rows import Rows
from sparseauc.families.tables.singles import single
from sparseauc.fitting.constraints import Constraints
from sparseauc.fitting.sample import Sample
from sparseauc.fitting.settings import Settings
from sparseauc.model.schema import Schema

RNG = np.random.default_rng(0)
SUMS = np.column_stack([3 * RNG.normal(size=20), RNG.uniform(0.5, 9, 20)])
TABLE = RNG.normal(size=20) / 3


def plain_step(kernels, log_variances, usual, pull):
    g, h = SUMS.T
    b = g + h * TABLE
    # A free intercept takes the mean out of the curvature and of the right side.
    H, centred = np.diag(h) - np.outer(h, h) / h.sum(), b - h * b.sum() / h.sum()
    parts = np.exp(log_variances)[:, None, None] * kernels
    K = parts.sum(axis=0)
    M = np.eye(20) + H @ K
    alpha, W = np.linalg.solve(M, centred), np.linalg.solve(M, H)
    table, log_det = K @ alpha, np.linalg.slogdet(M)[1]
    used, freedom = parts @ alpha @ alpha, np.einsum("ij,cji->c", W, parts)
    step = ((used - freedom) / 2 - pull * (log_variances - usual)) / ((used + freedom) / 4 + pull)
    shift = (b.sum() - h @ table) / h.sum()
    found = table, shift, (centred @ table - log_det) / 2, (alpha @ table + log_det) / 2
    return found, log_variances + np.clip(step, -1.1, 1.1)


def assert_same(found, revised, expected):
    for ours, plain in zip([*found, revised], [*expected[0], expected[1]], strict=True):
        assert_allclose(ours, plain, atol=1e-8)


def test_a_smooth_step():
    basis, spectra = RNG.normal(size=(20, 11)), RNG.random((3, 11))
    sizes, usual = np.array([-2.0, -4.0, -3.0]), np.full(3, -3.0)
    expected = plain_step(np.array([basis * s @ basis.T for s in spectra]), sizes, usual, 0.25)
    found = backfit.smooth_step(basis, spectra, sizes, usual, 0.25, SUMS, TABLE, 1)
    assert_same(found, sizes, expected)


def test_a_level_step():
    sizes, usual = np.array([-1.0]), np.array([-3.0])
    expected = plain_step(np.eye(20)[None], sizes, usual, 0.25)
    assert_same(backfit.level_step(sizes, usual, 0.25, 1.0, SUMS, TABLE, 1), sizes, expected)


def test_the_passes_over_the_rows():
    first, second = RNG.integers(4, size=(2, 50)).astype(np.uint16)
    scores, y, weights = RNG.normal(size=50), RNG.integers(2, size=50) * 1.0, RNG.random(50)
    step = RNG.normal(size=4)
    p = expit(scores + step[first])
    slopes = np.column_stack([weights * (y - p), weights * p * (1 - p)])
    sums = backfit.advance(np.exp(scores), y, weights, first, np.exp(step), second, 4)
    assert_allclose(sums, np.eye(4)[second].T @ slopes)
    by_pair = np.eye(16)[4 * first + second].T @ slopes
    assert_allclose(backfit.cell_sums(slopes, first, second, 4, 16), by_pair)


def test_rough_evidence_is_exact_on_independent_cells():
    g, h = SUMS.T
    logs = [np.sum(g**2 * v / (1 + v * h) - np.log1p(v * h)) / 2 for v in (0.003, 0.02, 0.15)]
    found = backfit.rough_evidence(SUMS, np.eye(4), np.ones(4), np.eye(5), np.ones(5))
    assert found == pytest.approx(logsumexp(logs) - np.log(3))


def test_a_monotone_step_is_the_best_rising_table():
    values = np.r_[np.repeat(np.arange(6.0), 5), np.nan][:, None]
    rising = Constraints.of(Schema(1, None, {}), monotonic_cst=[1])
    rows = Rows.of(Settings(), Sample(values, [np.arange(31) % 2 == 0], None, None, rising), 0)
    (term,) = single(rows, 0).terms
    term.log_variances[:] = 0
    g, h = np.array([-6.0, 4, -3, 5, 1, 7, -2]), np.full(7, 4.0)
    table, shift = term.target(np.column_stack([g, h]), 1)
    scaled = term.basis * np.sqrt(np.exp(term.log_variances) @ term.spectra)

    def loss(w):
        odds = scaled @ w[1:] + w[0]
        return h @ odds**2 / 2 - g @ odds + w[1:] @ w[1:] / 2

    rising = {"type": "ineq", "fun": lambda w: np.diff(scaled[:6] @ w[1:])}
    best = minimize(loss, np.zeros(scaled.shape[1] + 1), constraints=rising, tol=1e-12).x
    assert_allclose(table + shift, scaled @ best[1:] + best[0], atol=1e-4)
    assert np.sum(np.diff(table[:6]) < 1e-9) == 2
