"""Splits, measures and tuning of the comparison on a user's file."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from sparseauc import roc_auc
from sparseauc.core.intervals import gap_interval, influence
from sparseauc.evaluation.cohort import Plan
from sparseauc.evaluation.files import Files, whole_cohort
from sparseauc.evaluation.holdout import Strata
from sparseauc.experiments.comparison.cohort import Tuning, read_cohort, write_cohort
from sparseauc.experiments.comparison.contenders import tune_greedy, tune_solver
from sparseauc.experiments.comparison.features import feature_importances
from sparseauc.experiments.comparison.folders import listed, result_folder
from sparseauc.experiments.halving import Rung
from sparseauc.model.calibration import Calibration
from sparseauc.model.measures import Ranked
from sparseauc.model.roles import Roles

LIMITS = dict(seed=0, max_k=8, max_D=32, max_kernel_rows=None)


def auc_interval(positive, scores, groups=None):
    return Ranked.of(scores, positive, groups=groups).auc()[1:]


def recall_at_budget(positive, scores, budget):
    return Ranked.of(scores, positive).caught(budget)


def test_variance_is_delongs_with_ties():
    rng = np.random.default_rng(0)
    positive = np.arange(60) < 20
    scores = np.round(rng.normal(positive), 0)
    wins = (np.sign(scores[positive, None] - scores[~positive]) + 1) / 2
    variance = wins.mean(axis=1).var(ddof=1) / 20 + wins.mean(axis=0).var(ddof=1) / 40
    assert np.sum(influence(positive, scores) ** 2) == pytest.approx(variance)


def test_copies_within_a_group_do_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    positive = np.arange(200) < 80
    scores = rng.normal(positive)
    copies = np.repeat(np.arange(200), 9)
    grouped = auc_interval(positive[copies], scores[copies], copies)
    np.testing.assert_allclose(grouped, auc_interval(positive, scores), atol=1e-3)
    assert np.ptp(auc_interval(positive[copies], scores[copies])) < 0.4 * np.ptp(grouped)


def test_paired_interval_and_degenerate_cases():
    rng = np.random.default_rng(0)
    positive = np.arange(400) < 100
    scores = rng.normal(positive)
    noisier = scores + 0.1 * rng.normal(size=400)
    low, high = gap_interval(positive, noisier, scores)
    assert (low + high) / 2 == pytest.approx(roc_auc(positive, noisier) - roc_auc(positive, scores))
    assert 0 < high - low < 0.2 * np.ptp(auc_interval(positive, scores))
    low, high = auc_interval(positive, positive * 1.0)
    assert 0.9 < low < high == 1


def test_recall_shares_tied_alerts_whatever_the_row_order():
    positive = np.arange(10) < 4
    assert recall_at_budget(positive, np.zeros(10), 0.3) == pytest.approx(0.3)
    assert recall_at_budget(positive, np.array([9.0, 5, 0, 0, 5, 1, 1, 1, 1, 1]), 0.2) == 1.5 / 4


@pytest.mark.parametrize(
    ("name", "source", "folder"),
    [
        (None, "in/my.csv", "my"),
        (None, "../My claims {2024}.v2.CSV.gz", "My_claims_2024_.v2"),
        (None, "logs/2024/*.parquet", "2024"),
        (None, "a9a", "a9a"),
        (None, "..", "data"),
        (None, "table2.csv.csv", "table2.csv-data"),
        ("trial", "my.csv", "trial"),
        ("quick", "my.csv", "quick-data"),
        (None, "Mine.csv", "Mine-data"),
        *[
            (None, f"{taken}.csv", f"{taken}-data")
            for taken in "CSHT sht_auc vrspam adaoam work logs benchmarks cpu quick full".split()  # noqa: SIM905
        ],
    ],
)
def test_results_never_land_in_a_papers_folder(name, source, folder):
    assert result_folder(name, source, ["mine"]) == f"results/{folder}"


def test_names_may_be_listed_either_way():
    assert listed("a, b") == listed(["a", "b"]) == ["a", "b"]
    assert (listed(None), listed(0)) == ([], ["0"])


@pytest.fixture
def path(tmp_path):
    rng = np.random.default_rng(0)
    x, city = rng.normal(size=300), rng.choice(["a", "b", ""], 300)
    label = rng.random(300) < 1 / (1 + np.exp(1 - 3 * x - 2 * (city == "a")))
    columns = dict(x=np.where(x > 2, np.nan, x), city=city, ward=np.arange(300) % 20, y=label)
    pd.DataFrame(columns).to_csv(tmp_path / "my.csv", index=False)
    return tmp_path / "my.csv"


def test_stored_cohort_is_the_same(path, tmp_path):
    cohort = whole_cohort(Files(path, roles=Roles(group="ward")), Plan())
    assert list(cohort.rows.X) == ["x", "city"] and cohort.is_cross_validated
    write_cohort(cohort, tmp_path / "rows", tmp_path / "splits")
    stored = read_cohort(tmp_path / "rows", tmp_path / "splits")
    pd.testing.assert_frame_equal(stored.rows.X, cohort.rows.X)
    np.testing.assert_equal(stored.deals, cohort.deals)
    np.testing.assert_equal(vars(stored.rows.strata), vars(cohort.rows.strata))
    assert stored.rows.roles == Roles(label="y", group="ward")


def tuning_of(path, reading, max_rows=None, test_share=0.2):
    """The rows that tune and fit a method, and the row numbers of the test rows."""
    cohort = whole_cohort(Files(path, reading), Plan(test_share))
    train, test = cohort.deals[0][0]
    return Tuning.of(cohort.rows, train, 3, max_rows, 0), test


def fit_csht(cohort):
    grid = {"k_share": [0.25], "step": [0.01, 0.1], "stages": [5], "bandwidth": [1.0, 2.0]}
    return tune_solver(cohort, "CSHT", grid, LIMITS, [Rung()], lambda message: None)


@pytest.mark.parametrize("fit", [lambda cohort: tune_greedy(cohort, "linear", LIMITS), fit_csht])
def test_test_rows_influence_nothing(path, fit):
    cohort, test = tuning_of(path, {"drop": "ward"})
    X, positive = cohort.source.X.copy(), cohort.positive.copy()
    X.loc[test, "x"] *= -1000
    positive[test] ^= True
    altered = replace(cohort.source, X=X, strata=Strata(positive))
    honest, spoiled = fit(cohort), fit(Tuning.of(altered, cohort.train, 3, None, 0))
    assert honest.validation_auc == spoiled.validation_auc
    scores = [tuned.model.decision_function(cohort.source.X) for tuned in (honest, spoiled)]
    np.testing.assert_array_equal(*scores)
    assert honest.model.score(*cohort.rows(test)) > 0.8
    assert honest.model.k_ <= 8


def noisy_cohort(folder, n, intercept, **split):
    """One column that matters, the last of eight, and the true log-odds."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n, 8)).round(3), columns=list("abcdefgh"))
    odds = intercept + X["h"].to_numpy()
    X.assign(y=odds + rng.logistic(size=n) > 0).to_parquet(folder / "my.parquet")
    return *tuning_of(folder / "my.parquet", {}, **split), odds


def test_overfitted_trees_are_calibrated_on_held_out_rows_and_ranked_by_importance(tmp_path):
    pytest.importorskip("lightgbm")
    cohort, test, _ = noisy_cohort(tmp_path, 3000, -1, test_share=0.5)
    grid = {"learning_rate": [0.2], "rounds": [40], "patience": [40]}
    model = tune_solver(cohort, "LightGBM", grid, LIMITS, [Rung()], lambda message: None).model
    X, positive = cohort.rows(test)

    def slope(model):
        return Calibration.platt(model.model_.log_odds(X)[:, 0], positive, None).slope

    assert slope(model) == pytest.approx(1, abs=0.25)
    assert slope(model.calibrate(*cohort.rows(cohort.train))) < 0.6  # what this avoids
    shares = feature_importances(model.model_.rankers[0], X.to_numpy()[:200])
    assert model.selected_features_[shares.argmax()] == "h" and shares.sum() == pytest.approx(1)


@pytest.mark.parametrize("method", ["additive", "auto", "linear", "SPAM-L2", "LightGBM"])
def test_probabilities_keep_the_rate_of_all_rows_when_tuning_favours_positives(tmp_path, method):
    cohort, _, odds = noisy_cohort(tmp_path, 12_000, -3.5, max_rows=1000)
    assert cohort.positive[cohort.tuned].mean() > 4 * cohort.positive.mean()
    if method == "LightGBM":
        pytest.importorskip("lightgbm")
    if grid := {"SPAM-L2": {"step": [1.0]}, "LightGBM": {"leaves": [4]}}.get(method):
        model = tune_solver(cohort, method, grid, LIMITS, [Rung()], print).model
    else:
        model = tune_greedy(cohort, method, LIMITS).model
    assert model.predict_proba(cohort.source.X)[:, 1].mean() == pytest.approx(
        expit(odds).mean(), rel=0.2
    )
    assert model.threshold_ == pytest.approx(cohort.positive.mean(), rel=0.02)
