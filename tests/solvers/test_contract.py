"""What holds for every registered method."""

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from toy import toy

from sparseauc.core.auc import roc_auc
from sparseauc.core.errors import InputError
from sparseauc.solvers.base import Fit, Solver, StreamingSolver
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.registry import make_solver, method_names, parameter_names, solver_class

X, y = toy(n=400)
STREAMING = [name for name in method_names() if issubclass(solver_class(name), StreamingSolver)]


@pytest.mark.parametrize("name", method_names())
def test_defaults_learn_repeatably_and_leave_the_input_alone(name):
    if name == "LightGBM":
        pytest.importorskip("lightgbm")
    rows = X.astype(np.float32)
    solver, problem = make_solver(name), Problem(rows, y)
    fit = solver.fit(problem, seed=1)
    new_rows, new_labels = toy(n=400, seed=1)
    assert roc_auc(new_labels, solver.scores(fit, new_rows)) > 0.75
    np.testing.assert_array_equal(list(solver.trace(problem, 1, parts=3))[-1].coef, fit.coef)
    np.testing.assert_array_equal(rows, X)
    if "k" in parameter_names(name):
        assert np.count_nonzero(make_solver(name, k=3).fit(problem).coef) == 3
        with pytest.raises(InputError, match="12"):
            make_solver(name, k=12).fit(problem)
    with pytest.raises(InputError, match="one class"):
        solver.fit(Problem(X, np.ones(len(y))))


@pytest.mark.parametrize("name", STREAMING)
def test_a_stream_may_open_with_500_negatives(name):
    rows, labels = toy(n=800)
    order = np.argsort(labels, kind="stable")
    opening, rest = (Problem(rows[part], labels[part]) for part in np.split(order, [500]))
    solver = make_solver(name)
    state = solver.start(opening, 0)
    for chunk in (opening, rest):
        solver.update(state, chunk, np.arange(chunk.n))
        assert np.isfinite(solver.weights(state)).all()
    assert solver.weights(state).any()


@pytest.mark.parametrize("name", ["CSHT", "SHT-AUC", "SPAM-L1", "VRSPAM-NET", "OPAUC", "C-SAGA"])
def test_divergence_is_not_hidden_by_thresholding(name):
    rows = X.copy()
    rows[:, 0] = 1e6 + rows[:, 0]
    unbounded = {"radius": np.inf} if name == "CSHT" else {}
    assert make_solver(name, step=1e13, **unbounded).fit(Problem(rows, y)).diverged


def test_the_ball_does_not_hide_an_unstable_csht_run():
    assert make_solver("CSHT", step=20).fit(Problem(X, y)).diverged


@pytest.mark.parametrize("name", ["FTRL-AUC", "OAMseq", "SHT-AUC"])
def test_two_million_sparse_columns_with_int64_indices(name):
    rng = np.random.default_rng(0)
    rows = csr_array(random_array((1000, 2_000_000), density=1e-5, random_state=rng))
    rows.indices, rows.indptr = rows.indices.astype(np.int64), rows.indptr.astype(np.int64)
    labels, solver = np.arange(1000) % 5 == 0, make_solver(name, passes=1)
    assert roc_auc(labels, solver.scores(solver.fit(Problem(rows, labels)), rows)) > 0.9


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("CHST", {}, "Did you mean 'CSHT'"),
        ("CSHT", {"stpe": 1}, "Did you mean 'step'"),
        ("CSHT", {"step": 0}, "`step` must be a number > 0"),
        ("CSHT", {"k": 2.5}, "`k` must be an integer"),
        ("CSHT", {"inner": "full"}, "`inner` must be one of"),
    ],
)
def test_bad_settings_are_named(name, params, message):
    with pytest.raises(InputError, match=message):
        make_solver(name, **params)


@pytest.mark.parametrize(
    "output, cause",
    [(Fit(np.ones(3)), "must `yield` it"), ([Fit(np.ones((1, 3)))], r"shape \(1, 3\)")],
)
def test_a_new_method_is_told_what_is_wrong_with_its_output(output, cause):
    class Mine(Solver):
        def iterate(self, problem, rng, parts=1):
            return output

    with pytest.raises(InputError, match=f"Mine.iterate .*{cause}"):
        Mine().fit(Problem(X, y))


def test_nan_is_refused():
    with pytest.raises(InputError, match="NaN"):
        Problem(np.where(X > 2, np.nan, X), y)
