"""The measures of a ranking, thinned training rows, and the limits on weights and passes."""

import json

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from sparseauc.core.errors import InputError
from sparseauc.experiments.datasets.prepared import Prepared
from sparseauc.experiments.datasets.splits import make_runs
from sparseauc.experiments.design import solver_for
from sparseauc.experiments.measures import average_precision, partial_auc
from sparseauc.experiments.task import Task
from sparseauc.solvers import Problem, make_solver, register

HOLD_OUT = {"folds": None, "test_share": 0.2}


@pytest.mark.parametrize("levels", [1, 2, 7, 10_000])
@pytest.mark.parametrize("negatives", [3, 10, 200])
def test_the_measures_are_scikit_learns_with_and_without_ties(levels, negatives):
    rng = np.random.default_rng(levels)
    positive = np.arange(negatives + 20) < 20
    scores = np.floor(levels * rng.random(positive.size) ** np.where(positive, 0.5, 1))
    expected = roc_auc_score(positive, scores, max_fpr=0.1)
    assert partial_auc(positive, scores) == pytest.approx(expected, abs=1e-12)
    expected = average_precision_score(positive, scores)
    assert average_precision(positive, scores) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("measure", "column"), [("auc", 0), ("partial_auc", 1), ("average_precision", 1)]
)
def test_tuning_follows_its_measure(measure, column, tmp_path):
    """Column 0 lifts every positive a little. Column 1 puts two fifths of them on top."""
    (tmp_path / "one.py").write_text(
        "import dataclasses, numpy\n"
        "from sparseauc.solvers import Fit, Solver\n"
        "@dataclasses.dataclass(frozen=True)\n"
        "class One(Solver):\n"
        "    place: int = 1\n"
        "    def iterate(self, problem, rng, parts=1):\n"
        "        yield Fit(numpy.eye(problem.d)[self.place - 1])\n"
    )
    rng = np.random.default_rng(0)
    positive = np.arange(4000) % 10 == 0
    lift = np.c_[1.1 * positive, 9.0 * (positive & (rng.random(4000) < 0.4))]
    data = Prepared((rng.normal(size=(4000, 2)) + lift).astype(np.float32), positive, {})
    task = Task("One", data, make_runs(positive, HOLD_OUT, [0], 3)[0], [])
    tuning = {"folds": 3, "max_rows": None, "exhaustive_rows": 4000, "measure": measure}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sparseauc.solvers.registry._registered", {})
        register("One", f"{tmp_path / 'one.py'}:One")
        record = task.solve(task.tune({"place": [1, 2]}, tuning, print), print)
    assert json.loads(record["params"]) == {"place": column + 1}
    assert record[f"validation_{measure}"] == pytest.approx(record[measure], abs=0.1)


def test_thinning_and_the_cap_touch_only_the_training_rows():
    positive = np.arange(10_000) % 4 == 0
    (whole,) = make_runs(positive, HOLD_OUT, [3], 3)
    (thinned,) = make_runs(positive, HOLD_OUT | {"positive_share": 0.01}, [3], 3)
    assert (positive[thinned.train].sum(), thinned.train.size) == (61, 6061)
    (capped,) = make_runs(positive, HOLD_OUT | {"positive_share": 0.01, "max_rows": 4000}, [3], 3)
    assert (positive[capped.train].sum(), capped.train.size) == (40, 4000)
    assert set(capped.train) < set(thinned.train) < set(whole.train)
    assert whole.test.tolist() == thinned.test.tolist() == capped.test.tolist()
    (unchanged,) = make_runs(positive, HOLD_OUT | {"positive_share": 0.5}, [3], 3)
    assert unchanged.train.tolist() == whole.train.tolist()


def test_limits_hold_for_methods_with_and_without_such_parameters():
    X = np.random.default_rng(0).normal(size=(300, 8))
    problem, limits = Problem(X, X[:, 2] - X[:, 5] > 1), {"max_weights": 2, "max_passes": 6}
    whole = make_solver("SPAM-L2", passes=6).fit(problem).coef
    cut = solver_for("SPAM-L2", limits, 8).fit(problem)
    assert cut.epochs == 6
    np.testing.assert_array_equal(cut.coef, np.where(np.isin(range(8), [2, 5]), whole, 0))
    staged = solver_for("HT-SVRG", limits, 8).fit(problem)
    assert staged.epochs == 6
    expected = make_solver("HT-SVRG", k=2, stages=3).fit(problem).coef
    np.testing.assert_array_equal(staged.coef, expected)
    assert solver_for("SPAM-L2", limits | {"step": 1e13}, 8).fit(problem).diverged
    with pytest.raises(InputError, match="reads the rows 19 times before its first output"):
        solver_for("CSHT", limits, 8).fit(problem)
    with pytest.raises(InputError, match="needs a linear model"):
        solver_for("CAPO", limits, 8)


def test_a_fit_that_explodes_the_wrong_way_round_gives_way_to_the_next():
    rng = np.random.default_rng(0)
    positive = np.arange(100) < 50
    data = Prepared((rng.normal(size=(100, 3)) + 2 * positive[:, None]).astype("f4"), positive, {})
    task = Task("SHT-AUC", data, make_runs(positive, HOLD_OUT, [0], 3)[0], ["center"])
    trials = [
        {"params": json.dumps({"step": step, "k": 3, "passes": 8}), "rank": rank}
        | {"diverged": False, "unstable": False, "edge": ""}
        for rank, step in enumerate([4, 0.25])
    ]
    assert task.solve(trials[:1], print)["auc"] < 0.1
    record = task.solve(trials, print)
    assert record["rank"] == 1 and record["auc"] > 0.9
