import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from sparseauc.moments import class_moments
from sparseauc.solvers.greedy import Greedy
from sparseauc.solvers.linalg.covariances import (
    DenseColumns,
    SparseProducts,
    from_moments,
    from_rows,
)
from sparseauc.solvers.linalg.newton import fit_logistic
from sparseauc.solvers.linalg.selection import Blocks, forward_selection
from sparseauc.solvers.problem import Problem


def correlated(n, d, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) + rng.normal(size=(n, 3)) @ rng.normal(size=(3, d))
    X[rng.random(X.shape) < 0.5] = 0
    return X, X[:, :8].sum(axis=1) + rng.normal(size=n) > 2, rng.random(n) + 0.1


def brute_force(X, y, weights, k, ridge):
    """Try every feature at every step, solving the penalised pairwise loss each time."""
    means = [np.average(X[side], axis=0, weights=weights[side]) for side in (~y, y)]
    C = sum(np.cov(X[side].T, aweights=weights[side], bias=True) for side in (~y, y))
    delta = means[1] - means[0]
    M = C + np.outer(delta, delta) + ridge * C.diagonal().mean() * np.eye(delta.size)

    def solution(chosen):
        w = np.linalg.solve(M[np.ix_(chosen, chosen)], delta[chosen])
        return 1 - w @ delta[chosen], chosen, w

    best = 1, [], None
    for _ in range(k):
        best = min(solution([*best[1], j]) for j in range(delta.size) if j not in best[1])
    return best


@pytest.mark.parametrize("route", ["moments", "columns", "sparse", "far from zero"])
def test_every_route_is_exact_forward_selection(route):
    X, y, weights = correlated(1100, 60)
    loss, order, coef = brute_force(X, y, weights, 20, 0.01)
    given = {"sparse": sparse.csr_array(X), "far from zero": X + 1e6}.get(route, X)
    if route == "moments":
        separation = from_moments(class_moments(X, y, weights))
    else:
        separation = from_rows(given, y, weights, 1)
        assert isinstance(separation.covariance, DenseColumns | SparseProducts)
    path = Greedy(20, 0.01).path(separation)
    assert path.order.tolist() == order
    assert_allclose(path.coefs[-1], coef, rtol=1e-6)
    assert_allclose(path.losses[-1], loss)


def test_screened_routes_agree_with_each_other_and_nearly_with_the_exact_search():
    X, y, _ = correlated(4096, 1024)
    X[:, 8:][np.abs(X[:, 8:]) < 3] = 0
    moments = from_moments(class_moments(X, y))
    screened, exact = (Greedy(70, screen=screen).path(moments) for screen in (True, False))
    assert screened.order.tolist() != exact.order.tolist()
    assert screened.losses[-1] < 1.01 * exact.losses[-1]
    for rows, k in ((X, 70), (X, 21), (sparse.csr_array(X), 70)):
        path = Greedy(k).path(from_rows(rows, y, None, 1))
        assert_array_equal(path.order, screened.order[:k])
        assert_allclose(path.coefs, screened.coefs[:k, :k], atol=1e-9)


@pytest.mark.parametrize("shape", [(500, 200), (30, 400)])
def test_a_size_alone_is_as_on_the_path(shape):
    X, y, _ = correlated(*shape)
    problem = Problem(X, y)
    path = Greedy(40, 0.1).path(from_rows(problem.X, y, None, 40))
    for k in (1, 7, 40):
        coef = Greedy(k, 0.1).fit(problem).coef
        assert_array_equal(np.flatnonzero(coef), np.sort(path.order[:k]))
        assert_allclose(coef[path.order[:k]], path.coefs[k - 1, :k], rtol=1e-3, atol=1e-6)


def test_copies_and_constants_enter_last_with_no_weight():
    X, y, _ = correlated(300, 8)
    X = np.column_stack([X, X[:, :2], np.full(300, 5.0)])
    path = Greedy(11, 0.0).path(from_rows(X, y, None, 11))
    assert sorted(path.order[:8]) == list(range(8))
    assert sorted(path.order[8:]) == [8, 9, 10]
    assert not path.coefs[-1, 8:].any()


def test_a_perfect_separator_gets_a_finite_weight():
    X, y, _ = correlated(100, 8)
    assert_allclose(Greedy(1, 0.0).fit(Problem(np.c_[X, y], y)).coef, np.eye(9)[8], atol=1e-6)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_newton_matches_scikit_learn(storage):
    X, y, weights = correlated(400, 10)
    theirs = LogisticRegression(C=1 / (0.01 * weights.sum()), tol=1e-10, solver="newton-cholesky")
    theirs.fit(X, y, weights)
    coef, intercept = fit_logistic(storage(X), y, weights, 0.01)
    assert_allclose([*coef, intercept], [*theirs.coef_[0], *theirs.intercept_], atol=1e-6)


def test_refit_keeps_the_features_and_fits_the_logistic_loss():
    X, y, _ = correlated(2000, 30)
    plain, refitted = (Greedy(5, 0.0, refit).fit(Problem(X, y)).coef for refit in (False, True))
    chosen = np.flatnonzero(plain)
    assert_array_equal(np.flatnonzero(refitted), chosen)
    theirs = LogisticRegression(C=1e9, tol=1e-8).fit(X[:, chosen], y)
    assert_allclose(refitted[chosen], theirs.coef_[0], rtol=1e-3)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_a_screened_path_has_the_weights_of_its_features_and_ends_with_the_rank(storage):
    X, y, weights = correlated(256, 150)
    X = np.tile(X, 3)
    separation = from_rows(storage(X), y, weights, 1)
    found = forward_selection(separation.covariance, separation.delta, 0.0, 160, Blocks())
    assert sorted(found.order[:150] % 150) == list(range(150))
    assert len(set(found.order)) == 160
    assert not found.solutions[-1, 150:].any()
    chosen = X[:, found.order[:140]]
    C = sum(np.cov(chosen[side].T, aweights=weights[side], bias=True) for side in (~y, y))
    assert_allclose(C @ found.solutions[139, :140], separation.delta[found.order[:140]], atol=1e-8)
