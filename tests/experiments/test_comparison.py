"""Splits, measures and tuning of the comparison on a user's file."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from sparseauc import InputError, roc_auc
from sparseauc.core.errors import DataWarning
from sparseauc.core.intervals import gap_interval, influence
from sparseauc.data.cohort import Roles, make_cohort
from sparseauc.data.holdout import Strata, split_off_test, validation_folds
from sparseauc.experiments.comparison.cohort import read_cohort, write_cohort
from sparseauc.experiments.comparison.contenders import tune_greedy, tune_solver
from sparseauc.experiments.comparison.features import feature_importances
from sparseauc.experiments.comparison.folders import listed, result_folder
from sparseauc.experiments.halving import Rung
from sparseauc.model.calibration import Calibration
from sparseauc.model.measures import Ranked

SPLIT = Roles()
LIMITS = dict(seed=0, max_k=8, max_D=32, max_kernel_rows=None)


def auc_interval(positive, scores, groups=None):
    return Ranked.of(scores, positive, groups=groups).auc()[1:]


def recall_at_budget(positive, scores, budget):
    return Ranked.of(scores, positive).caught(budget)


def all_splits(rows):
    train, test = split_off_test(rows, 0.2, 0)
    inner = validation_folds(rows.take(train), 3, 0)
    return [(train, test), *((train[fit], train[valid]) for fit, valid in inner)]


def test_groups_stay_whole_and_classes_balanced():
    rng = np.random.default_rng(0)
    group = rng.integers(150, size=2000)
    positive = rng.random(2000) < np.where(group % 3, 0.02, 0.3)
    splits = all_splits(Strata(positive, group=group))
    assert len(splits) == 4
    for train, held in splits:
        assert not set(group[train]) & set(group[held])
        assert positive[held].mean() == pytest.approx(positive.mean(), abs=0.02)
    assert splits[0][1].size == pytest.approx(400, abs=30)


@pytest.mark.parametrize("grouped", [False, True])
def test_held_out_rows_come_later_and_ties_stay_together(grouped):
    rng = np.random.default_rng(0)
    time = rng.integers(40, size=1000).astype(float)
    group = (time + rng.integers(3, size=1000)) // 2 if grouped else None
    for train, held in all_splits(Strata(rng.random(1000) < 0.3, time, group)):
        assert time[train].max() < time[held].min()
        assert not grouped or not set(group[train]) & set(group[held])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (Strata(np.arange(40) < 3), "3 positive and 37 negative rows are too few"),
        (Strata(np.arange(99) < 30, time=np.arange(99.0)), "0 positives in 20 test rows"),
        (Strata(np.arange(99) < 30, group=np.arange(99) < 30), "several values of `group`"),
        (Strata(np.arange(99) % 2 > 0, np.arange(99.0), np.arange(99) % 3), "`group` alone"),
    ],
)
def test_impossible_splits_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        split_off_test(rows, 0.2, 0)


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
    cohort = make_cohort(path, {}, replace(SPLIT, **{"group": "ward"}))
    assert list(cohort.X) == ["x", "city"]
    write_cohort(cohort, tmp_path / "rows", tmp_path / "splits")
    stored = read_cohort(tmp_path / "rows", tmp_path / "splits")
    pd.testing.assert_frame_equal(stored.X, cohort.X)
    for name in ("positive", "train", "test", "tuning", "folds", "test_groups"):
        np.testing.assert_equal(getattr(stored, name), getattr(cohort, name))


def test_fewer_folds_are_announced_and_bad_roles_refused(path):
    with pytest.warns(DataWarning, match="using 16 folds"):
        make_cohort(path, {}, replace(SPLIT, **{"group": "ward", "folds": 18}))
    with pytest.raises(InputError, match="`group` column 'city' is empty in data row"):
        make_cohort(path, {}, replace(SPLIT, **{"group": "city"}))


def fit_csht(cohort):
    grid = {"k_share": [0.25], "step": [0.01, 0.1], "stages": [5], "bandwidth": [1.0, 2.0]}
    return tune_solver(cohort, "CSHT", grid, LIMITS, [Rung()], lambda message: None)


@pytest.mark.parametrize("fit", [lambda cohort: tune_greedy(cohort, "linear", LIMITS), fit_csht])
def test_test_rows_influence_nothing(path, fit):
    cohort = make_cohort(path, {"drop": "ward"}, SPLIT)
    X, positive = cohort.X.copy(), cohort.positive.copy()
    X.loc[cohort.test, "x"] *= -1000
    positive[cohort.test] ^= True
    honest, spoiled = fit(cohort), fit(replace(cohort, X=X, strata=Strata(positive)))
    assert honest.validation_auc == spoiled.validation_auc
    scores = [tuned.model.decision_function(cohort.X) for tuned in (honest, spoiled)]
    np.testing.assert_array_equal(*scores)
    assert honest.model.score(*cohort.rows(cohort.test)) > 0.8
    assert honest.model.k_ <= 8


def noisy_cohort(folder, n, intercept, **split):
    """One column that matters, the last of eight, and the true log-odds."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n, 8)).round(3), columns=list("abcdefgh"))
    odds = intercept + X["h"].to_numpy()
    X.assign(y=odds + rng.logistic(size=n) > 0).to_parquet(folder / "my.parquet")
    return make_cohort(folder / "my.parquet", {}, replace(SPLIT, **split)), odds


def test_overfitted_trees_are_calibrated_on_held_out_rows_and_ranked_by_importance(tmp_path):
    pytest.importorskip("lightgbm")
    cohort, _ = noisy_cohort(tmp_path, 3000, -1, test_share=0.5)
    grid = {"learning_rate": [0.2], "rounds": [40], "patience": [40]}
    model = tune_solver(cohort, "LightGBM", grid, LIMITS, [Rung()], lambda message: None).model
    X, positive = cohort.rows(cohort.test)

    def slope(model):
        return Calibration.platt(model.model_.log_odds(X)[:, 0], positive, None).slope

    assert slope(model) == pytest.approx(1, abs=0.25)
    assert slope(model.calibrate(*cohort.rows(cohort.train))) < 0.6  # what this avoids
    shares = feature_importances(model.model_.rankers[0], X.to_numpy()[:200])
    assert model.selected_features_[shares.argmax()] == "h" and shares.sum() == pytest.approx(1)


@pytest.mark.parametrize("method", ["additive", "auto", "linear", "SPAM-L2", "LightGBM"])
def test_probabilities_keep_the_rate_of_all_rows_when_tuning_favours_positives(tmp_path, method):
    cohort, odds = noisy_cohort(tmp_path, 12_000, -3.5, max_rows=1000)
    assert cohort.positive[cohort.tuning].mean() > 4 * cohort.positive.mean()
    if method == "LightGBM":
        pytest.importorskip("lightgbm")
    if grid := {"SPAM-L2": {"step": [1.0]}, "LightGBM": {"leaves": [4]}}.get(method):
        model = tune_solver(cohort, method, grid, LIMITS, [Rung()], print).model
    else:
        model = tune_greedy(cohort, method, LIMITS).model
    assert model.predict_proba(cohort.X)[:, 1].mean() == pytest.approx(expit(odds).mean(), rel=0.2)
    assert model.threshold_ == pytest.approx(cohort.positive.mean(), rel=0.02)
