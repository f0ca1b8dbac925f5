"""On convex problems, solvers reach the optimum that a closed form or SciPy gives."""

import numpy as np
import pytest
from scipy.optimize import brentq, minimize, nnls
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge
from toy import pairs, toy

from sparseauc.core.auc import roc_auc
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.registry import make_solver
from sparseauc.solvers.svm_perf import most_violated_plane
from sparseauc.solvers.vrspam import update_variance

X, y = toy(n=200, d=6)
U, SCALE = pairs(X, y), 0.3 * 0.7
PROBLEM = Problem(X, y)


def objective(w, l1, l2):
    return np.mean((1 - U @ w) ** 2) + l1 * np.abs(w).sum() + l2 / 2 * w @ w


def optimum(l1, l2):
    """The closed form for each sign pattern; the best of them is the minimiser."""
    M, delta = U.T @ U / len(U) + l2 / 2 * np.eye(6), U.mean(axis=0)
    best = np.inf
    for signs in np.array(list(np.ndindex(*[3] * 6))) - 1 if l1 else np.ones((1, 6)):
        on, w = signs != 0, np.zeros(6)
        w[on] = np.linalg.solve(M[on][:, on], delta[on] - l1 / 2 * signs[on])
        best = min(best, objective(w, l1, l2))
    return best


# The last two entries are the penalties on the scale of L.
CONVEX = [
    ("CSHT", dict(k=6, step=0.1, stages=60), 0, 0),
    ("CSHT", dict(k=6, step=0.1, inner="exact", output="last"), 0, 0),
    ("SHT-AUC", dict(k=6, step=0.5, blocks=1, passes=500), 0, 0),
    ("SOLAM", dict(step=1, passes=2000, l2=0.01), 0, 0.01 / SCALE),
    ("FSAUC", dict(step=0.02, passes=1000), 0, 0),
    ("SPAM-L1", dict(step=0.3, passes=2000, l1=0.01), 0.01 / SCALE, 0),
    ("SPAM-L2", dict(step=1, passes=500, l2=0.01, output="mean"), 0, 0.01 / SCALE),
    ("SPAM-NET", dict(step=0.3, passes=2000, l1=0.01, l2=0.01), 0.01 / SCALE, 0.01 / SCALE),
    ("SPAUC", dict(decay=0.02, passes=500, l1=0.01, l2=0.01), 0.01 / SCALE, 0.01 / SCALE),
    ("exact pairwise", dict(l2=0.5), 0, 0.5),
    ("VRSPAM-L2", dict(stages=30, l2=0.01), 0, 0.01 / SCALE),
    ("VRSPAM-NET", dict(stages=30, l1=0.01, l2=0.01), 0.01 / SCALE, 0.01 / SCALE),
    ("FTRL-AUC", dict(step=0.02, passes=2000, l1=0), 0, 0),
    ("OPAUC", dict(step=0.0005, passes=500, l2=0.01), 0, 0.02),
    ("AdaOAM", dict(step=0.03, passes=500, l2=0.01), 0, 0.02),
    ("SAdaOAM", dict(step=0.03, passes=500, l1=0.01, l2=0.01), 0.02, 0.02),
    ("ASC-PG", dict(step=0.2, passes=10000, l1=0.01), 0.01, 0),
    ("VRSC-PG", dict(stages=60, l1=0.01), 0.01, 0),
    ("C-SAGA", dict(passes=100, l1=0.01), 0.01, 0),
]


@pytest.mark.parametrize(("name", "params", "l1", "l2"), CONVEX, ids=[c[0] for c in CONVEX])
def test_reaches_the_closed_form(name, params, l1, l2):
    w = make_solver(name, **params).fit(PROBLEM).coef.astype(float)
    assert objective(w, l1, l2) == pytest.approx(optimum(l1, l2), rel=1e-3)


def logistic(margins):
    return np.logaddexp(0, -margins)


@pytest.mark.parametrize(
    ("name", "params", "loss"),
    [
        ("batch Uni-Log", {}, logistic),
        ("batch Uni-Squ", {}, lambda m: (1 - m) ** 2 / 2),
        ("online Uni-Log", dict(step=0.003, passes=500), logistic),
        ("online Uni-Exp", dict(step=0.001, passes=500), lambda m: np.exp(-m)),
    ],
)
def test_univariate_losses_reach_their_minimum(name, params, loss):
    def value(w):
        return np.mean(np.where(y > 0, 1 / 0.6, 1 / 1.4) * loss(y * (X @ w))) + 0.05 * w @ w

    w = make_solver(name, l2=0.1, **params).fit(PROBLEM).coef
    assert value(w) == pytest.approx(minimize(value, np.zeros(6)).fun, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("HT-SVRG", dict(stages=60)),
        ("StoIHT", dict(blocks=1, passes=3000, step=4)),
        ("HSG-HT", dict(first_batch=200, passes=3000, step=4)),
    ],
)
def test_unthresholded_logistic_methods_agree_with_scikit_learn(name, params):
    expected = LogisticRegression(C=1e9, tol=1e-10).fit(X, y).coef_[0]
    np.testing.assert_allclose(
        make_solver(name, k=6, **params).fit(PROBLEM).coef, expected, atol=2e-3
    )


@pytest.mark.parametrize("layout", [np.asarray, csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("width", [6, 130], ids=["narrow", "wide"])
def test_batch_methods_agree_with_scikit_learn(width, layout):
    rows, labels = toy(n=200, d=width)
    balanced, options = np.where(labels > 0, 1 / 0.6, 1 / 1.4), dict(C=1 / 20, tol=1e-10)
    cases = [("logistic", {}, LogisticRegression(**options), None)]
    cases += [("balanced logistic", {}, LogisticRegression(**options))]
    for own in (False, True):
        cases += [
            ("batch Uni-Log", {"intercept": own}, LogisticRegression(fit_intercept=own, **options)),
            ("batch Uni-Squ", {"intercept": own}, Ridge(20, fit_intercept=own)),
        ]
    for name, params, model, *weights in cases:
        expected = model.fit(rows, labels, *(weights or [balanced])).coef_.ravel()
        fit = make_solver(name, l2=0.1, **params).fit(Problem(layout(rows), labels))
        np.testing.assert_allclose(fit.coef, expected, atol=1e-3 * np.abs(expected).max())


def test_svm_perf_plane_is_the_pairwise_hinge():
    w = np.random.default_rng(0).normal(size=6)
    normal, offset = most_violated_plane(PROBLEM, w)
    violated = U @ w < 1
    np.testing.assert_allclose(normal, U[violated].sum(axis=0) / len(U), atol=1e-6)
    assert offset == pytest.approx(violated.mean())


def test_svm_perf_matches_an_svm_on_all_pairs():
    from sklearn.svm import LinearSVC

    def value(w):
        return w @ w / 2 + 10 * np.mean(np.maximum(0, 1 - U @ w))

    signs = np.resize([1, -1], len(U))
    svm = LinearSVC(C=10 / len(U), loss="hinge", fit_intercept=False, tol=1e-8, max_iter=10**5)
    expected = value(svm.fit(U * signs[:, None], signs).coef_[0])
    w = make_solver("SVM-perf", cost=10, tolerance=1e-4).fit(PROBLEM).coef
    assert value(w) == pytest.approx(expected, rel=1e-3)


def test_capo_votes_with_the_exact_svm_and_solves_a_nonlinear_problem():
    points = np.random.default_rng(0).normal(size=(150, 2))
    labels = np.where(np.linalg.norm(points, axis=1) < 0.9, 1, -1)
    solver = make_solver("CAPO")
    fit = solver.fit(Problem(points, labels))
    distances = cdist(points, points, "sqeuclidean")
    Q = np.outer(labels, labels) * (np.exp(-distances / distances.mean()) + 1) + np.eye(150)
    root = np.linalg.cholesky(Q)
    alpha = nnls(root.T, np.linalg.solve(root, np.ones(150)))[0]
    assert np.abs(fit.auxiliary["alpha"]).sum() == pytest.approx(alpha.sum(), rel=1e-2)
    assert roc_auc(labels, solver.scores(fit, points)) > 0.93


def test_update_variance_is_that_of_the_row_gradients():
    from transcriptions import spam_gradient

    fit, G = make_solver("VRSPAM-L2", stages=1).fit(PROBLEM), spam_gradient(X, y)
    updates = [G(fit.coef, i) - G(fit.auxiliary["reference"], i) for i in range(len(y))]
    assert update_variance(PROBLEM, fit) == pytest.approx(np.var(updates, axis=0).sum(), rel=1e-3)


@pytest.mark.parametrize("layout", [np.asarray, csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("width", [6, 520], ids=["narrow", "wide"])
def test_the_exact_minimiser_is_ridge_regression_on_all_pairs(width, layout):
    rows, labels = toy(n=60, d=width)
    gaps = pairs(rows, labels)
    expected = Ridge(0.15 * len(gaps), fit_intercept=False).fit(gaps, np.ones(len(gaps))).coef_
    fit = make_solver("exact pairwise", l2=0.3).fit(Problem(layout(rows), labels))
    np.testing.assert_allclose(fit.coef, expected, atol=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize("layout", [np.asarray, csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("name", ["l1 logistic", "balanced l1 logistic"])
@pytest.mark.parametrize(("k", "l1_share"), [(40, 0.03), (5, 1e-4), (12, 1e-4)])
def test_l1_logistic_regression_meets_the_conditions_of_a_minimum(k, l1_share, name, layout):
    """The loss's slope is -l1·sign(w) on the support, and at most l1 in size elsewhere."""
    rows, labels = toy(n=200, d=40)
    shares = np.where(labels > 0, 1 / 0.6, 1 / 1.4) / 200 if "balanced" in name else 1 / 200

    def slopes(w):
        def errors(intercept):
            return shares * (expit(rows @ w + intercept) - (labels > 0))

        return errors(brentq(lambda intercept: errors(intercept).sum(), -50, 50)) @ rows

    w = make_solver(name, k=k, l1_share=l1_share).fit(Problem(layout(rows), labels)).coef
    on, l1 = w != 0, np.abs(slopes(w)).max()
    np.testing.assert_allclose(slopes(w)[on], -l1 * np.sign(w[on]), rtol=5e-3)
    if k == 40:
        assert 1 < on.sum() < 40
        assert l1 == pytest.approx(l1_share * np.abs(slopes(0 * w)).max(), rel=5e-3)
    else:
        assert on.sum() == k
