import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit

from sparseauc import InputError, SparseAUCClassifier, SparseAUCClassifierCV, load
from sparseauc.families.tables import screening


def additive(k=None, **options):
    return SparseAUCClassifier(k, kernel="additive", **options)


def loans(n=3000, seed=0):
    """A bend, a step, a telling gap, a category, a pure interaction and two idle columns."""
    rng = np.random.default_rng(seed)
    names = ["bend", "step", "gappy", "left", "right", "noise", "more noise"]
    frame = pd.DataFrame(rng.normal(size=(n, 7)), columns=names)
    frame["job"] = rng.choice(["clerk", "cook", "pilot"], n)
    frame.loc[rng.random(n) < 0.2, "gappy"] = np.nan
    odds = np.abs(frame.bend) + 1.5 * (frame.step > 1) + 1.5 * frame.gappy.isna()
    odds += (frame.job == "cook") + 1.5 * np.tanh(2 * frame.left) * np.tanh(2 * frame.right) - 3.5
    return frame, rng.random(n) < expit(odds.to_numpy()), odds.to_numpy()


X, y, _ = loans()
X_NEW, Y_NEW, TRUE_ODDS = loans(6000, 1)


@pytest.fixture(scope="module")
def model():
    return additive().fit(X, y)


def test_the_log_odds_are_recovered_without_validation(model):
    odds = model.model_.log_odds(X_NEW)[:, 0]
    assert np.corrcoef(odds, TRUE_ODDS)[0, 1] > 0.93
    assert np.polyfit(odds, TRUE_ODDS, 1)[0] == pytest.approx(1, abs=0.12)
    assert expit(odds).mean() == pytest.approx(expit(TRUE_ODDS).mean(), abs=0.01)
    pairs = [set(name.split(" × ")) for name in model.selected_features_ if "×" in name]
    assert pairs[0] == {"left", "right"} and len(pairs) <= 2  # of 28 candidates


def test_tables_are_centred_and_survive_a_file(model, tmp_path):
    tables = model.model_.rankers[0].features
    assert_allclose(tables.transform(model.model_.schema.apply(X)).mean(axis=0), 0, atol=1e-5)
    model.save(tmp_path / "model.parquet")
    assert_array_equal(load(tmp_path / "model.parquet").predict_proba(X), model.predict_proba(X))


def test_k_bounds_the_tables():
    small = additive(3, required=["noise"]).fit(X, y)
    assert small.k_ == 3 and "noise" in small.selected_features_
    with pytest.raises(InputError, match="cannot hold 2 `required`"):
        additive(1, required=["noise", "job"]).fit(X, y)


def test_validation_can_take_fewer_tables():
    full, few = (
        SparseAUCClassifierCV(kernel="additive", cv=2, one_standard_error=rule, random_state=0)
        for rule in (False, True)
    )
    assert few.fit(X, y).k_ <= full.fit(X, y).k_ and full.score(X_NEW, Y_NEW) > 0.8
    assert full.validation_curve_["auc"][0] < full.best_score_ - 0.03


def test_a_budget_finds_columns_that_tell_only_together():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(2000, 6))
    labels = rng.random(2000) < expit(3 * data[:, 1] * data[:, 4] + 0.4 * data[:, 0] - 1)
    assert additive(max_inputs=2).fit(data, labels).inputs_ == ["x1", "x4"]


def test_a_cheap_column_does_not_crowd_out_a_better_one():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(2000, 2))
    labels = rng.random(2000) < expit(data @ [2.0, 0.7])
    assert additive(max_inputs=10, input_costs=[10, 0.1]).fit(data, labels).inputs_ == ["x0"]


def test_a_weight_of_two_is_a_repeated_row():
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    rows = np.repeat(np.arange(len(X)), counts)
    repeated, weighted = additive().fit(X.iloc[rows], y[rows]), additive().fit(X, y, counts)
    assert_allclose(weighted.predict_proba(X_NEW), repeated.predict_proba(X_NEW), atol=1e-6)


def test_small_equal_weights_change_nothing(model):
    weighted = additive().fit(X, y, np.full(len(X), 0.001))
    assert_allclose(weighted.predict_proba(X_NEW), model.predict_proba(X_NEW), atol=1e-6)


def test_threads_change_nothing():
    one, three = (additive(n_jobs=n, max_inputs=4).fit(X, y) for n in (1, 3))
    assert_array_equal(one.decision_function(X_NEW), three.decision_function(X_NEW))


@pytest.mark.parametrize("value, every", [(1e12, 10**6), (-1e308, 10**6), (-9999, 33)])
def test_wild_cells_cost_little(model, value, every):
    spoiled = X.copy()
    spoiled.loc[::every, ["bend", "step"]] = value
    assert additive().fit(spoiled, y).score(X_NEW, Y_NEW) > model.score(X_NEW, Y_NEW) - 0.005


def test_rare_levels_tell_of_unseen_ones():
    rng = np.random.default_rng(0)
    is_rare = rng.random(3000) < 0.2
    shop = np.where(is_rare, 100 + np.arange(3000) // 4, rng.integers(60, size=3000))
    frame = pd.DataFrame({"shop": [f"s{code}" for code in shop]})
    fitted = additive().fit(frame, rng.random(3000) < np.where(is_rare, 0.5, 0.05))
    common, unseen = fitted.predict_proba(pd.DataFrame({"shop": ["s1", "new"]}))[:, 1]
    assert common < 0.1 and unseen > 0.3


def test_a_pair_of_large_categories_lists_only_the_cells_seen():
    rng = np.random.default_rng(0)
    routes = rng.integers(40, size=(200, 2))[route := rng.integers(200, size=4000)]
    frame = pd.DataFrame(routes, columns=["from", "to"]).astype("category")
    fitted = additive().fit(frame, (route % 3 == 0) ^ (rng.random(4000) < 0.1))
    assert 0 < fitted.model_.rankers[0].features.keys.size <= 200
    assert fitted.score(frame, route % 3 == 0) > 0.98


def test_wide_sparse_rows_are_screened_and_equal_dense_ones(monkeypatch):
    monkeypatch.setattr(screening, "MAX_COLUMNS", 10)
    monkeypatch.setattr(screening, "_JUDGED_SPARSE_COLUMNS", 40)
    words = sparse.random_array((1000, 200), density=0.1, format="csr", random_state=0)
    labels = (words[:, [7, 150]].toarray() > 0).any(axis=1)
    fitted = additive().fit(words, labels)
    assert {"x7", "x150"} <= set(fitted.inputs_) and len(fitted.inputs_) <= 10
    assert fitted.score(words, labels) > 0.999
    narrow = words[:, :10]
    forms = [additive().fit(m, labels).predict_proba(m) for m in (narrow, narrow.toarray())]
    assert_array_equal(*forms)


def test_constant_and_empty_columns_give_the_prevalence():
    data = np.column_stack([np.ones(40), np.full(40, np.nan)])
    for options in ({}, {"required": [1], "max_inputs": 1}):
        fitted = additive(**options).fit(data, np.arange(40) < 10)
        assert_allclose(fitted.predict_proba(data)[:, 1], 0.25)
    assert fitted.inputs_ == ["x1"]


@pytest.mark.filterwarnings("ignore:these rows differ from training")
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(10, 400), st.sampled_from([-1, 1]), st.integers(0, 3))
def test_a_monotone_column_is_monotone_in_every_row(seed, n, sign, digits):
    rng = np.random.default_rng(seed)
    data = np.round(rng.normal(size=(n, 3)), digits)
    odds = 3 * np.sin(3 * data[:, 0]) + 3 * data[:, 0] * data[:, 1] + sign * data[:, 0]
    labels = np.r_[True, False, rng.random(n - 2) < expit(odds[2:])]
    data[rng.random(data.shape) < 0.1] = np.nan
    fitted = additive(monotonic_cst=[sign, 0, 0]).fit(data, labels)
    line = np.r_[-1e300, np.linspace(-4, 4, 200), 1e300]
    rows = np.repeat(np.r_[data[:10], 5 * rng.normal(size=(10, 3))], line.size, axis=0)
    rows[:, 0] = np.tile(line, 20)
    assert np.all(sign * np.diff(fitted.decision_function(rows).reshape(20, -1)) >= 0)


def test_a_true_direction_costs_nothing(model):
    held = additive(monotonic_cst={"step": 1, "gappy": -1}).fit(X, y)
    assert held.score(X_NEW, Y_NEW) > model.score(X_NEW, Y_NEW) - 0.003


@pytest.mark.parametrize("option", [{"ridge": 1.0}, {"solver": "SOLAM"}, {"bandwidth": 2.0}])
def test_settings_of_other_kernels_are_refused(option):
    with pytest.raises(InputError, match=f"does not use `{next(iter(option))}`"):
        additive(**option).fit(X, y)


def test_verbose_shows_progress(capsys):
    additive(verbose=1).fit(X[:200], y[:200])
    assert "sweeps" in capsys.readouterr().err
