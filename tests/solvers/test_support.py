"""Steps on the support's columns, and on 8-bit rows, are the papers' steps."""

from inspect import signature

import numpy as np
import pytest
import transcriptions as plain
from numpy.testing import assert_allclose, assert_array_equal
from toy import toy

from sparseauc.experiments.design import Design, Representation
from sparseauc.families.fourier.maps import FourierMap
from sparseauc.kernels.rows import as_rows
from sparseauc.solvers import csht, ht_svrg
from sparseauc.solvers.csht import training_loss
from sparseauc.solvers.loops.batches import batch_scores
from sparseauc.solvers.loops.support import Panel
from sparseauc.solvers.problem import Problem, RoundedProblem
from sparseauc.solvers.registry import make_solver
from sparseauc.solvers.steps import logistic_step, pairwise_step

UNIT, K = 2.0**-5, 40
X, y = toy(n=83, d=300)
MULTIPLES = np.rint((X - X.mean(axis=0)) / UNIT).clip(-127, 127).astype(np.int8)
X = MULTIPLES * UNIT
PROBLEMS = {"float32": Problem(X, y), "int8": RoundedProblem(MULTIPLES, UNIT, y)}


@pytest.fixture
def joined(monkeypatch):
    """For each run of steps on a panel, the number of columns that joined the support."""
    counts = []
    for module in (csht, ht_svrg):

        def watched(*arguments, steps=module._steps_on_support):
            w = signature(steps).bind(*arguments).arguments["w"]
            before, result = w != 0, steps(*arguments)
            counts.append(np.count_nonzero(w[~before]))
            return result

        monkeypatch.setattr(module, "_steps_on_support", watched)
    return counts


def assert_same(coef, expected):
    assert_allclose(coef, expected, atol=1e-4 * np.abs(expected).max())
    assert_array_equal(coef != 0, expected != 0)


@pytest.mark.parametrize("stored", PROBLEMS)
@pytest.mark.parametrize(("step", "radius"), [(0.2, 100), (0.5, 0.1)])
def test_csht_matches_numpy(stored, step, radius, joined):
    problem, oracle = PROBLEMS[stored], plain.Oracle(X, y)
    settings = dict(k=K, stages=4, batch=7, radius=radius)
    fit = make_solver("CSHT", step=step, **settings).fit(problem, seed=5)
    eta = pairwise_step(step, PROBLEMS["float32"])
    assert_same(fit.coef, plain.csht(oracle, np.random.default_rng(5), eta, **settings))
    assert fit.oracle_calls == oracle.calls
    assert sum(joined) > 0


@pytest.mark.parametrize("stored", PROBLEMS)
@pytest.mark.parametrize("radius", [0.3, np.inf])
def test_ht_svrg_matches_numpy(stored, radius, joined):
    settings = dict(k=3 * K, stages=5, radius=radius)
    fit = make_solver("HT-SVRG", step=16, **settings).fit(PROBLEMS[stored], seed=5)
    eta = logistic_step(16, PROBLEMS["float32"])
    assert_same(fit.coef, plain.ht_svrg(X, y, np.random.default_rng(5), eta, **settings))
    assert sum(joined) > 0


@pytest.mark.parametrize("seed", range(8))
def test_equal_columns_tie_as_they_do_without_a_panel(seed, monkeypatch):
    problem = Problem(np.tile(X[:, :96], 3) * (np.arange(288) % 7 > 0), y)
    solver = make_solver("CSHT", step=0.1 * (1 + seed), k=5 + 9 * seed, stages=6)
    fit = solver.fit(problem, seed)
    monkeypatch.setattr(Panel, "pays", lambda X, k: False)
    assert_same(fit.coef, solver.fit(problem, seed).coef)


def test_divergence_shows_on_a_panel(joined):
    assert make_solver("CSHT", step=1e3, k=3, radius=np.inf).fit(PROBLEMS["float32"]).diverged
    assert joined


def test_a_fit_far_worse_than_the_zero_model_has_diverged():
    """Too large a step ends on the ball's surface, where the loss grows with the radius."""
    problem = PROBLEMS["float32"]
    solvers = [
        make_solver("CSHT", step=1e3, k=3, stages=3, radius=2 ** (r / 2)) for r in range(-6, 5)
    ]
    losses = [training_loss(problem, solver.fit(problem).coef) for solver in solvers]
    assert 1 < np.nanmax(losses) <= 2 and np.isnan(losses[-1])


def test_a_run_that_blows_up_and_recovers_has_diverged_under_a_low_loss_limit():
    problem, recovered = PROBLEMS["float32"], 0
    for step in 2 ** np.arange(-3, 2, 0.125):
        settings = {"step": step, "batch": 1, "stages": 12}
        fits = list(make_solver("CSHT", **settings).trace(problem))
        if not fits[-1].diverged:
            blew_up = max(training_loss(problem, fit.coef) for fit in fits) > 2
            assert make_solver("CSHT", loss_limit=2, **settings).fit(problem).diverged == blew_up
            recovered += blew_up
    assert recovered


@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_batch_scores_match_numpy_at_every_width(dtype):
    rng = np.random.default_rng(0)
    for width in [*range(1, 150), 1000]:
        rows, w = (
            rng.integers(-127, 128, (20, width)).astype(dtype),
            rng.normal(size=width).astype(np.float32),
        )
        batch, coming = rng.integers(20, size=(2, 1 + width % 19))
        found = np.empty(batch.size, np.float32)
        batch_scores(as_rows(rows), batch, coming, w, found)
        assert_allclose(found, rows[batch].astype(float) @ w, atol=0.01)


@pytest.mark.parametrize("bandwidth", [0.5, 32, 1000])
@pytest.mark.parametrize("n_rows", [83, 3000])
def test_rounded_features_lie_within_half_a_unit(bandwidth, n_rows):
    """The unit shrinks with the features' range, and a stray row is not clipped."""
    rows, labels = toy(n=n_rows, d=5)
    rows[1] *= 6
    drawn = FourierMap.draw(5, 64, 0)
    exact, rounded = (
        Design(rows, labels > 0, Representation(["minmax", "center"], drawn, flag), bandwidth)
        for flag in (False, True)
    )
    stored, unit = rounded.problem.stored
    assert (stored.dtype, rounded.problem.X.dtype) == (np.int8, np.float32)
    assert np.abs(stored).max() > 80
    assert_allclose(rounded.problem.X, rounded.transform(rows), atol=0.55 * unit, rtol=0)
    assert_allclose(rounded.problem.mean_square_norm, exact.problem.mean_square_norm, rtol=0.02)
    gaps = (np.diff(design.problem.class_means, axis=0) for design in (exact, rounded))
    assert_allclose(*gaps, atol=0.5 * unit)
