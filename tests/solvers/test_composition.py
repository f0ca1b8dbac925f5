"""The general form of the compositional methods: against the AUC kernels, and on a portfolio."""

import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import transcriptions as plain
from numpy.testing import assert_allclose, assert_array_equal
from toy import toy

from sparseauc import InputError
from sparseauc.solvers import ASCPG, CSAGA, CSHT, SOLAM, VRSCPG, Composition, Problem
from sparseauc.solvers.steps import pairwise_step

X, y = toy()
ORACLE = plain.Oracle(X, y)
AUC = Composition(
    X.shape[1],
    len(X),
    len(X),
    lambda w, rows: np.mean([ORACLE.inner(j, w) for j in rows], axis=0),
    lambda w, rows, v: np.mean([ORACLE.jacobian(j).T @ v for j in rows], axis=0),
    lambda g, rows: np.mean([ORACLE.outer_gradient(i, g) for i in rows], axis=0),
)


def folded(w, rows, jacobian=False):
    """C-SAGA's K_j or ∂K_j, as a mean."""
    h, c, sides = X[rows] @ w, ORACLE.c[rows] / len(rows), [y[rows] > 0, y[rows] < 0]
    return (np.vstack([*sides, 2 * h]) * c) @ X[rows] if jacobian else [*sides, h] @ (c * h)


FOLDED = Composition(
    X.shape[1],
    len(X),
    1,
    folded,
    lambda w, rows, v: v @ folded(w, rows, True),
    lambda g, rows: [-2 * (1 + g[1]), 2 * (1 - g[0]), 1],
)


@pytest.mark.parametrize(
    "solver",
    [
        CSHT(4, 0.2, stages=3, batch=6, radius=0.3),
        CSHT(4, 0.2, stages=2, stage_length=0.3, inner="exact", output="last"),
        ASCPG(0.5, passes=2, l1=0.05),
        VRSCPG(0.3, stages=3, l1=0.05),
        CSAGA(1, passes=3, l1=0.05),
    ],
    ids=lambda solver: type(solver).__name__,
)
def test_the_auc_kernel_is_the_general_algorithm_on_the_same_samples(solver):
    problem = Problem(X, y)
    general = replace(solver, step=pairwise_step(solver.step, problem))
    expected = general.fit(FOLDED if isinstance(solver, CSAGA) else AUC, seed=5)
    fit = solver.fit(problem, seed=5)
    assert np.abs(expected.coef).max() > 0.01
    assert_allclose(fit.coef, expected.coef, atol=1e-4 * np.abs(expected.coef).max())
    assert_array_equal(fit.coef != 0, expected.coef != 0)
    assert (fit.oracle_calls, fit.epochs) == (expected.oracle_calls, expected.epochs)


@pytest.fixture(scope="module")
def example():
    page = (Path(__file__).parents[2] / "docs/solvers.md").read_text()
    program, names = re.findall(r"```python\n(.*?)```", page, re.DOTALL)[1], {}
    assert len(program.splitlines()) < 25
    exec(program, names)
    return names


def test_the_manuals_portfolio_is_the_best_of_all_supports(example):
    mean, covariance = example["returns"].mean(axis=0), np.cov(example["returns"].T, bias=True)
    portfolios = np.zeros((220, 12))
    for w, chosen in zip(portfolios, map(list, combinations(range(12), 3)), strict=True):
        w[chosen] = np.linalg.solve(2 * covariance[np.ix_(chosen, chosen)], mean[chosen])
    best = min(portfolios, key=lambda w: w @ covariance @ w - mean @ w)
    assert_allclose(example["holdings"], best, atol=1e-6)


@pytest.mark.parametrize(
    ("solver", "tolerance"),
    [
        (CSHT(3, 0.1, stages=60), 1e-6),
        (ASCPG(0.1, passes=100, l1=0), 0.05),
        (VRSCPG(0.2, stages=30, l1=0), 1e-6),
        (CSAGA(0.2, passes=60, l1=0), 1e-6),
    ],
    ids=["CSHT", "ASC-PG", "VRSC-PG", "C-SAGA"],
)
def test_a_curved_inner_map_with_other_counts(solver, tolerance):
    """½‖mean of sinh(w - a_j) - b_i‖², whose minimum has a closed form."""
    rng = np.random.default_rng(0)
    a, b = rng.normal(0.3, 0.2, (30, 3)), rng.normal(0.5, 0.2, (7, 3))
    problem = Composition(
        3,
        30,
        7,
        lambda w, rows: np.sinh(w - a[rows]).mean(axis=0),
        lambda w, rows, v: np.cosh(w - a[rows]).mean(axis=0) * v,
        lambda g, rows: g - b[rows].mean(axis=0),
    )
    up, down, target = np.exp(-a).mean(axis=0), np.exp(a).mean(axis=0), b.mean(axis=0)
    best = np.log((target + np.sqrt(target**2 + up * down)) / up)
    assert_allclose(solver.fit(problem).coef, best, atol=tolerance)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"size": 0}, "`size` must be an integer >= 1"),
        ({"inner": None}, "`inner` must be a function"),
        ({"inner": lambda w, rows: w + rows[:, None]}, r"`inner` .* shape \(1, 12\) for one row"),
        ({"inner": lambda w, rows: rows}, r"`inner` .* \(200,\); it must be \(1,\)"),
        ({"pullback": lambda w, rows, v: v}, r"`pullback` .* \(13,\); it must be \(12,\)"),
        ({"outer_gradient": lambda g, rows: 1.0}, r"`outer_gradient` .* must be \(13,\)"),
        ({"outer_gradient": lambda g, rows: g + np.nan}, "at the start holds NaN"),
    ],
)
def test_a_wrong_description_is_named(example, changes, message):
    with pytest.raises(InputError, match=message):
        CSHT(3, 0.01).fit(replace(example["portfolio"], **changes))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "solver", [CSHT(3, 1, stages=3), CSHT(3, 9, radius=np.inf), ASCPG(99), VRSCPG(9), CSAGA(9)]
)
def test_divergence_is_an_error_even_inside_the_ball(example, solver):
    with pytest.raises(InputError, match="diverged: .* Lower `step`"):
        solver.fit(example["portfolio"])


def test_another_method_names_those_that_take_a_composition():
    with pytest.raises(InputError, match="SOLAM takes a Problem.*CSHT, ASC-PG"):
        SOLAM().fit(AUC)


@pytest.mark.parametrize("solver", [CSHT(12, 1e-9, 1), ASCPG(1e-9), VRSCPG(1e-9), CSAGA(1e-9)])
def test_a_fit_begins_at_the_start_and_leaves_it_alone(example, solver):
    start = np.linspace(0.1, 0.2, 12)
    solver = replace(solver, **{solver.budget: 1})
    assert_allclose(solver.fit(replace(example["portfolio"], start=start)).coef, start, atol=1e-5)
    assert_array_equal(start, np.linspace(0.1, 0.2, 12))


def test_the_objective_is_the_portfolios_variance_less_its_mean(example):
    portfolio, w = example["portfolio"], np.linspace(0.1, 0.2, 12)
    gains = example["returns"] @ w
    assert portfolio.objective(w) == pytest.approx(gains.var() - gains.mean())
    with pytest.raises(InputError, match="needs the function `outer`"):
        replace(portfolio, outer=None).objective(w)
    with pytest.raises(InputError, match="`start` must hold 12 finite numbers"):
        replace(portfolio, start=[0, 1])
