"""Splits, scaling, grids and tuning."""

import json

import numpy as np
import pytest
from project import configured
from scipy.sparse import csr_array
from scipy.stats import norm

from sparseauc.core.auc import roc_auc
from sparseauc.core.errors import InputError
from sparseauc.core.limits import usable_cores, usable_memory_mb
from sparseauc.core.splits import capped_rows, folds
from sparseauc.experiments import grids
from sparseauc.experiments.datasets.prepared import Prepared, read_prepared, write_dataset
from sparseauc.experiments.datasets.splits import make_runs
from sparseauc.experiments.design import Representation, fit_scaling, solver_for
from sparseauc.experiments.halving import Rung, halve, tune
from sparseauc.experiments.protocol import seeds_of
from sparseauc.experiments.task import Task, support_recovery
from sparseauc.families.fourier.maps import FourierMap
from sparseauc.solvers.problem import Problem

HOLD_OUT = {"folds": None, "test_share": 0.2}
RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 5)).astype(np.float32)
POSITIVE = X[:, 0] + RNG.normal(size=400) > 1


def test_auc_counts_ties_as_half():
    from sklearn.metrics import roc_auc_score

    y, scores = np.arange(100_000) < 50_000, np.random.default_rng(1).integers(20, size=100_000)
    assert roc_auc(y, scores + y) == pytest.approx(roc_auc_score(y, scores + y), abs=1e-12)
    assert roc_auc(y, np.zeros(y.size)) == 0.5


@pytest.mark.parametrize(
    ("y", "scores"),
    [([1, 1], [1, 2]), ([0, 1], [1, np.nan]), ([0, 1, 2], [1, 2, 3]), ([0, 1], [1])],
)
def test_auc_refuses_what_it_cannot_rank(y, scores):
    with pytest.raises(InputError):
        roc_auc(y, scores)


def test_fourier_features_approximate_the_gaussian_kernel():
    feature_map, points = FourierMap.draw(2, 50_000, seed=0), np.array([[0.3, 2.0], [0.3, 3.0]])
    a, b = feature_map.transform(points, sigma=1.0)
    assert a @ b == pytest.approx(np.exp(-0.5), abs=0.02)
    exact = np.sqrt(2 / 50_000) * np.cos(feature_map.frequencies @ points[0] + feature_map.phases)
    np.testing.assert_allclose(a, exact, atol=5e-8)
    np.testing.assert_array_equal(feature_map.head(9).phases, FourierMap.draw(2, 9, seed=0).phases)


def test_scaling_is_learned_from_the_training_rows():
    train, apply = fit_scaling(np.array([[0, 5], [4, 5]], np.float32), ["minmax"])
    np.testing.assert_array_equal(train, [[-1, 0], [1, 0]])
    np.testing.assert_array_equal(apply(np.array([[8, 9]], np.float32)), [[3, 0]])
    unit, _ = fit_scaling(csr_array([[3.0, 4.0], [0, 0]]), ["unit"])
    np.testing.assert_allclose(unit.toarray(), [[0.6, 0.8], [0, 0]])


def test_folds_are_a_stratified_partition_and_the_cap_keeps_rare_rows():
    positive = np.arange(1000) < 10
    parts = [valid for _, valid in folds(positive, 5, seed=0)]
    assert sorted(np.concatenate(parts)) == list(range(1000))
    assert [positive[part].sum() for part in parts] == [2] * 5
    assert positive[capped_rows(positive, 100, least=5, seed=0)].sum() == 5
    with pytest.raises(InputError, match="3 positive rows are too few for 5-fold"):
        folds(np.arange(40) < 3, 5, seed=0)


def test_grid_notation_ties_and_edges():
    grid = grids.expand({"step": "2^[-2:2:2]", "l1": [0, "1e-3", 1], "k": None})
    assert grid == {"step": [0.25, 1, 4], "l1": [0, 0.001, 1]}
    assert grids.points(grid)[0] == {"step": 1, "l1": 0.001}
    assert grids.edges(grid, {"step": 4, "l1": 0}) == ["step"]


def test_halving_spends_folds_on_the_best_points():
    grid, splits = {"step": [1e12, 1, 2, 4], "l1": [0, 100]}, folds(POSITIVE, 4, 0)
    rungs = [Rung(folds=1, budget=0.2, keep=0.3), Rung()]
    trials = tune("SPAM-L1", grid, X, POSITIVE, splits, Representation(), rungs)
    assert [len(trial.fold_scores) for trial in trials] == [4] * 3 + [1] * 5
    assert all(trial.point["l1"] == 0 and trial.budget == 1 for trial in trials[:3])
    assert trials[-1].diverged
    with pytest.raises(InputError, match="every grid point diverged"):
        tune("SPAM-L1", {"step": [1e12]}, X, POSITIVE, splits, Representation())


def test_a_step_that_rounding_sways_or_that_nearly_diverges_does_not_win():
    splits, representation = folds(POSITIVE, 3, 0)[:1], Representation(["center"])
    grid = {"step": [0.5, 1, 200, 400], "k": [2]}

    def run(method, grid, measure):
        return tune(method, grid, X, POSITIVE, splits, representation, measure=measure)

    # This measure prefers the greatest weights, and so the greatest step.
    trials = run("HT-SVRG", grid, lambda labels, scores: scores.std())
    assert {trial.point["step"] for trial in trials if trial.unstable} == {200, 400}
    assert trials[0].point["step"] <= 1

    # Full gradients diverge from a step of about 10.5. This measure ties, which favours the middle.
    grid = {"step": [1, 9.8, 100], "blocks": [1], "passes": [200]}
    trials = run("SHT-AUC", grid, lambda labels, scores: 0.5)
    outcomes = [(trial.point["step"], trial.unstable, trial.diverged) for trial in trials]
    assert outcomes == [(1, False, False), (9.8, True, False), (100, True, True)]


def test_an_unstable_winner_gives_its_place_to_one_validated_as_fully():
    def validate(trials, fold, tick):
        for trial in trials:
            trial.fold_scores.append(trial.point["step"])

    grid, rungs = {"step": list(range(1, 10))}, [Rung(folds=1, keep=0.1), Rung()]
    best = halve("any", grid, 4, validate, rungs, print, lambda point: point["step"] < 5)[0]
    assert (best.point["step"], len(best.fold_scores)) == (4, 4)
    assert halve("any", grid, 4, validate, rungs, print, lambda point: False)[0].point["step"] == 9


def test_a_synthetic_models_fresh_auc_is_that_of_its_population():
    about = {"features": 30, "generator": {"support": 5, "shift": 0.5}}
    data = Prepared(None, np.arange(200) < 40, about).for_seed(3)
    task = Task("SHT-AUC", data, make_runs(data.positive, HOLD_OUT, [3], 3)[0], [])
    point = {"k": 8, "step": 0.5}
    trial = {
        "params": json.dumps(point),
        "rank": 0,
        "edge": "",
        "diverged": False,
        "unstable": False,
    }
    w = solver_for("SHT-AUC", point, 30).fit(task.design(point).problem, task.solver_seed).coef
    exact = norm.cdf(0.5 * w[data.about["support"]].sum() / np.sqrt(2 * w @ w))
    assert exact > 0.6 and task.solve([trial], print)["fresh_auc"] == pytest.approx(
        exact, abs=0.015
    )


def test_batches_compete_at_one_number_of_oracle_calls():
    for batch in (1, 4, 16):
        solver = solver_for("CSHT", {"calls": 200, "batch": batch, "step": 0.01}, 5)
        calls = solver.fit(Problem(X, POSITIVE)).oracle_calls / len(X)
        assert 200 - solver.calls_per_stage < calls <= 200


def test_further_seeds_go_to_their_datasets_unless_the_user_chose_the_seeds():
    def seeds(given):
        settings = configured(given)[1]["table2"]
        return [seeds_of(settings, dataset) for dataset in ("climate", "a9a")]

    assert seeds({}) == [list(range(15)), [0, 1, 2]]
    assert seeds({"seeds": [4]}) == [[4], [4]]
    own = {"seeds": [4], "experiments": {"table2": {"more_seeds": {"a9a": 1}}}}
    assert seeds(own) == [[4], [4, 5]]


def test_test_rows_influence_neither_tuning_nor_the_fit():
    (run,) = make_runs(POSITIVE, {"folds": None, "test_share": 0.2}, [0], 3)
    other_rows, other_labels = X.copy(), POSITIVE.copy()
    other_rows[run.test[1:]] *= -100
    other_labels[run.test] ^= True
    outcomes = []
    for data in (Prepared(X, POSITIVE, {}), Prepared(other_rows, other_labels, {})):
        fourier = {"D": None, "D_share": 0.25, "max_D": None}
        task = Task("CSHT", data, run, ["minmax", "center"], fourier, FourierMap.draw(5, 80, 0))
        tuning = {"folds": 3, "max_rows": 200, "exhaustive_rows": 1000}
        trials = task.tune({"k": [40], "step": [0.05, 0.1], "bandwidth": [1, 2]}, tuning, print)
        record = task.solve(trials, print)
        assert record["nonzeros"] == 40
        outcomes.append((trials, record["scores"][0]))
    assert outcomes[0] == outcomes[1]


def test_support_recovery():
    found = support_recovery(np.array([1, 1e-4, 0, -2, 3]), [0, 1], exact=False)
    expected = {"precision": 1 / 3, "recall": 0.5, "f1": 0.4, "jaccard": 0.25}
    assert found == {"found": [0], "top_f1": 0, **expected}
    for scale in (1, 1e-6):
        assert support_recovery(scale * np.array([4, 1, 0, -2]), [0, 1], False)["top_f1"] == 0.5


def test_a_sparse_dataset_is_stored_sparse(tmp_path):
    rows = csr_array(np.where(X > 1, X, 0))
    write_dataset(Prepared(rows, POSITIVE, {"features": 5}), tmp_path / "d.parquet")
    assert (rows != read_prepared(tmp_path / "d.parquet").X).nnz == 0


def test_cgroup_limits_cap_the_machine(tmp_path):
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    (tmp_path / "memory.max").write_text("300000000\n")
    assert (usable_cores(tmp_path), usable_memory_mb(tmp_path)) == (1, 300)
