"""The threshold from an alert budget or from costs."""

import numpy as np
import pytest

from sparseauc import InputError, SparseAUCClassifier, load


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2))
    return X, X[:, 0] + rng.logistic(size=1000) > 2


@pytest.mark.parametrize(
    ("budget", "alerts"), [(0.05, 50), (0.29, 290), (0.0004, 0), (0.9999, 999)]
)
def test_a_budget_is_met_and_saved(rows, budget, alerts, tmp_path):
    X, y = rows
    model = SparseAUCClassifier(kernel="linear").fit(X, y)
    assert model.threshold_ == pytest.approx(y.mean())
    model.set_threshold(X, budget=budget).save(tmp_path / "model.parquet")
    model = load(tmp_path / "model.parquet")
    assert model.predict(X).sum() == alerts
    assert np.array_equal(model.predict(X), model.predict_proba(X)[:, 1] > model.threshold_)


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
