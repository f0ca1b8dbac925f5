import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from sparseauc.solvers.linalg import lasso
from sparseauc.solvers.linalg.lasso import SparseLogistic

RNG = np.random.default_rng(0)
X = sparse.random_array((400, 120), density=0.15, random_state=0, format="csr")
Y = RNG.random(400) < expit(4 * X[:, :5].sum(axis=1) - 4 * X[:, 5:8].sum(axis=1) - 1)
WEIGHTS = RNG.uniform(0.2, 2, 400)


def test_a_sweep_is_plain_coordinate_descent():
    rng, dense = np.random.default_rng(1), X.toarray()
    active, signs = np.arange(0, 30, 2), rng.integers(-1, 2, 15).astype(float)
    l1, shares, risks = (
        rng.uniform(0, 2, 15),
        rng.uniform(0.5, 1.5, 400),
        rng.uniform(0.1, 0.9, 400),
    )
    curvature, errors = shares * risks * (1 - risks), shares * (Y - risks)
    w, shift = np.zeros(15), np.empty(400)
    expected, left = w.copy(), errors.copy()
    for _ in range(lasso._SWEEPS):
        left -= left.sum() / curvature.sum() * curvature
        for at, column in enumerate(dense[:, active].T):
            bend = column**2 @ curvature
            free = column @ left + bend * expected[at]
            new = np.sign(free) * max(abs(free) - l1[at], 0) / (bend + 0.3)
            new = new if new * signs[at] >= 0 else 0
            left -= (new - expected[at]) * column * curvature
            expected[at] = new
    lasso._descend(lasso.as_rows(X.tocsc()), active, l1, 0.3, signs, shares, Y - risks, w, shift)
    assert 0 < np.count_nonzero(w) < 15
    assert_allclose(w, expected, atol=1e-12)
    assert_allclose(errors - curvature * shift, left, atol=1e-12)


def test_a_point_of_the_path_meets_the_elastic_nets_conditions(monkeypatch):
    monkeypatch.setattr(lasso, "_PATH_TOLERANCE", 1e-13)
    (point,) = SparseLogistic(X, Y, WEIGHTS).path([10])
    assert set(point.columns) >= set(range(8))
    monkeypatch.setattr(SparseLogistic, "_largest", lambda self, point, *_: point)
    (point,) = SparseLogistic(X, Y, WEIGHTS).path([10])
    slopes = X.T @ (WEIGHTS * (Y - expit(point.scores))) / WEIGHTS.sum() / point.penalty
    used, w = point.columns[point.weights != 0], point.weights[point.weights != 0]
    assert_allclose(slopes[used], np.sign(w) + lasso._L2_SHARE * w, atol=1e-4)
    assert np.abs(np.delete(slopes, used)).max() < 1.05


def test_the_refit_is_ridge_logistic_regression():
    problem = SparseLogistic(X, Y, WEIGHTS)
    (point,) = problem.path([15])
    theirs = LogisticRegression(C=1 / (0.002 * WEIGHTS.sum()), tol=1e-10)
    theirs.fit(X[:, point.columns], Y, WEIGHTS)
    assert_allclose(problem.refitted(point, 0.002).weights, theirs.coef_[0], atol=0.01)


@pytest.mark.parametrize("size", [1, 7, 40, 120])
def test_a_size_alone_is_as_on_the_path(size):
    problem, sizes = SparseLogistic(X, Y, WEIGHTS), [1, 7, 40, 120]
    (alone,), among = problem.path([size]), list(problem.path(sizes))[sizes.index(size)]
    assert np.unique(alone.columns).size == size
    assert_array_equal(alone.columns, among.columns)


@pytest.mark.parametrize("rough", [False, True])
def test_rows_without_weight_are_scored_and_have_no_say(rough):
    kept = np.arange(400) % 3 > 0
    (among,) = SparseLogistic(X, Y, WEIGHTS * kept).path([15], rough)
    (alone,) = SparseLogistic(X[kept], Y[kept], WEIGHTS[kept]).path([15], rough)
    assert set(among.columns) >= set(range(8))
    assert_array_equal(among.columns, alone.columns)
    assert_allclose(among.scores[kept], alone.scores, atol=1e-9)
    assert np.ptp(among.scores - X[:, among.columns] @ among.weights) < 1e-9
