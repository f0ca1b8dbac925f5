"""The threshold from an alert budget or from costs."""

import numpy as np
import pytest

from sparseauc import DataWarning, InputError, SparseAUCClassifier, load
from sparseauc.core.errors import UnlabelledWarning


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2))
    return X, X[:, 0] + rng.logistic(size=1000) > 2


@pytest.mark.parametrize(("budget", "alerts"), [(0.05, 50), (0.29, 290), (0.9999, 999)])
def test_a_budget_is_met_and_saved(rows, budget, alerts, tmp_path):
    X, y = rows
    model = SparseAUCClassifier(kernel="linear").fit(X, y)
    assert model.threshold_ == pytest.approx(y.mean())
    model.set_threshold(X, budget=budget).save(tmp_path / "model.parquet")
    model = load(tmp_path / "model.parquet")
    assert model.predict(X).sum() == alerts
    assert np.array_equal(model.predict(X), model.predict_proba(X)[:, 1] > model.threshold_)


def test_a_budget_of_less_than_one_row_gives_no_alerts_and_says_so(rows):
    model = SparseAUCClassifier(kernel="linear").fit(*rows)
    with pytest.warns(DataWarning, match="gives no alerts"):
        model.set_threshold(rows[0], budget=0.0004)
    assert not model.predict(rows[0]).any()


def test_ties_never_overrun_the_budget(rows):
    X, y = rows[0][:, :1].round(), rows[1]
    model = SparseAUCClassifier(kernel="linear").fit(X, y).set_threshold(X, budget=0.2)
    assert (X >= 1).mean() > 0.2 and np.array_equal(model.predict(X), X[:, 0] >= 2)


def test_costs_give_a_cheaper_threshold_than_their_neighbours(rows):
    X, y = rows
    model = (
        SparseAUCClassifier(kernel="linear")
        .fit(X, y)
        .set_threshold(miss_cost=300, false_alarm_cost=100)
    )
    assert model.threshold_ == 0.25
    p = model.predict_proba(X)[:, 1]
    costs = [300 * np.sum(y & (p <= t)) + 100 * np.sum(~y & (p > t)) for t in (0.1, 0.25, 0.5)]
    assert np.argmin(costs) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give either"),
        ({"miss_cost": 1}, "give either"),
        ({"budget": 0.1, "miss_cost": 1, "false_alarm_cost": 1}, "give either"),
        ({"budget": 5}, "such as 0.05; got 5"),
        ({"miss_cost": 0, "false_alarm_cost": 1}, "`miss_cost` must be a positive number"),
    ],
)
def test_bad_rules_are_refused(rows, options, message):
    model = SparseAUCClassifier(kernel="linear").fit(*rows)
    with pytest.raises(InputError, match=message):
        model.set_threshold(rows[0], **options)
    assert model.threshold is None


def test_three_classes_have_no_threshold(rows):
    model = SparseAUCClassifier(kernel="linear").fit(rows[0], np.arange(1000) % 3)
    assert model.threshold_ is None
    with pytest.raises(InputError, match="needs two classes, and the model has 3"):
        model.set_threshold(rows[0], budget=0.1)


def thinned():
    """A population of which 4% are positive, and a file with one in ten of its negatives."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(60_000, 2))
    y = 1.5 * X[:, 0] + rng.logistic(size=len(X)) > 4.1
    kept = y | (rng.random(len(X)) < 0.1)
    return (X, y), (X[kept], y[kept], np.where(y[kept], 1.0, 10.0))


def test_a_budget_is_a_share_of_the_weighted_population():
    (everyone, _), (X, y, weights) = thinned()
    model = SparseAUCClassifier(kernel="linear").fit(X, y, weights)
    model.set_threshold(X, budget=0.05, sample_weight=weights)
    assert 0.0495 < np.average(model.predict(X), weights=weights) <= 0.05
    assert model.predict(everyone).mean() == pytest.approx(0.05, rel=0.1)


def test_rows_without_weight_do_not_move_a_threshold(rows):
    X, y = rows
    model, weights = SparseAUCClassifier(kernel="linear").fit(X, y), np.arange(1000) % 2
    expected = model.set_threshold(X[1::2], budget=0.1).threshold
    assert model.set_threshold(X, budget=0.1, sample_weight=weights).threshold == expected


@pytest.mark.parametrize("unit", [1e-4, 1.0, 1e4])
def test_calibrate_and_score_speak_of_the_weighted_population(unit):
    (everyone, outcomes), (X, y, weights) = thinned()
    model = SparseAUCClassifier(kernel="linear").fit(everyone[:5000], outcomes[:5000])
    model.calibrate(X, y, unit * weights)
    assert model.threshold_ == pytest.approx(outcomes.mean(), rel=0.05)
    assert model.predict_risk(everyone).mean() == pytest.approx(outcomes.mean(), rel=0.05)
    expected = model.score(everyone, outcomes)
    assert model.score(X, y, unit * weights) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("unknown", [None, "pending"])
def test_calibrate_and_score_leave_out_rows_without_a_label(rows, unknown):
    X, y = rows[0], np.where(rows[1], "fraud", "ok").astype(object)
    model, weights = SparseAUCClassifier(kernel="linear").fit(X, y), 1.0 + np.arange(1000) % 3
    known = X[300:], y[300:], weights[300:]
    expected = model.score(*known), model.calibrate(*known).threshold_
    y[:300] = unknown
    with pytest.warns(UnlabelledWarning, match="300"):
        assert model.score(X, y, weights) == expected[0]
    with pytest.warns(UnlabelledWarning, match="300"):
        assert model.calibrate(X, y, weights).threshold_ == expected[1]
