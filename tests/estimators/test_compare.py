"""`compare` gives the difference in AUC for one class, whatever the other model is."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score

from sparseauc import InputError, Scorecard, SparseAUCClassifier, read_dataset
from sparseauc.core.errors import UnlabelledWarning

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(1500, 2)).round(2), columns=["a", "b"])
IS_BAD = RNG.random(1500) < expit(X["a"] + X["b"] - 2).to_numpy()
Y = np.where(IS_BAD, "bad", "good")
B_ALONE = roc_auc_score(IS_BAD, X["b"])


def linear(**parameters):
    return SparseAUCClassifier(kernel="linear", **parameters)


@pytest.fixture(scope="module", params=[linear(), Scorecard(3)], ids=["classifier", "card"])
def model(request):
    return request.param.fit(X, Y)


@pytest.mark.parametrize(
    "other",
    [linear(), linear(pos_label="good"), LogisticRegression(), RidgeClassifier()],
    ids=["ours", "ours of the other class", "probabilities", "decision function"],
)
def test_another_model_is_turned_to_this_ones_class(model, other):
    found = model.compare(other.fit(X[["b"]], Y), X, Y)
    assert found.value == pytest.approx(model.score(X, Y) - B_ALONE)
    assert found == pytest.approx(model.compare(X["b"], X, Y))
    assert 0 < found.low < found.value < found.high


def test_weights_move_the_difference_and_copies_in_a_group_add_nothing(model):
    weights = np.where(X["a"] > 0, 3.0, 1.0)
    expected = model.score(X, Y, weights) - roc_auc_score(IS_BAD, X["b"], sample_weight=weights)
    assert model.compare(X["b"], X, Y, weights).value == pytest.approx(expected)
    rows = np.repeat(np.arange(1500), 4)
    copied = model.compare(X["b"].iloc[rows], X.iloc[rows], Y[rows], groups=rows)
    assert copied == pytest.approx(model.compare(X["b"], X, Y), abs=1e-3)


def test_models_of_one_file_are_matched_by_its_labels(tmp_path):
    X.assign(label=Y).to_csv(path := tmp_path / "rows.csv", index=False)
    bad, good = (read_dataset(path, positive=label) for label in ("bad", "good"))
    model = linear().fit(bad.X, bad.y)
    expected = model.score(bad.X, bad.y) - B_ALONE
    for other in (linear().fit(good.X[["b"]], good.y), LogisticRegression().fit(X[["b"]], bad.y)):
        assert model.compare(other, bad.X, bad.y).value == pytest.approx(expected)


def test_a_card_from_a_file_compares_before_it_is_fitted():
    card = Scorecard.from_card(pd.DataFrame({"input": ["a"], "rule": ["a > 0"], "points": [1]}))
    expected = roc_auc_score(IS_BAD, X["a"] > 0) - B_ALONE
    ours = linear(pos_label="good").fit(X[["b"]], Y)
    for other in (ours, LogisticRegression().fit(X[["b"]], Y), X["b"]):
        assert card.compare(other, X, Y).value == pytest.approx(expected)
    assert ours.compare(card, X, Y).value == pytest.approx(-expected)


def test_one_of_three_classes_is_compared_by_its_probabilities():
    y = np.where(IS_BAD, "bad", np.where(X["b"] > 0.5, "late", "good"))
    model, other = linear().fit(X, y), LogisticRegression().fit(X[["a"]], y)
    ours, theirs = model.predict_proba(X)[:, 2], other.predict_proba(X[["a"]])[:, 2]
    expected = roc_auc_score(y == "late", ours) - roc_auc_score(y == "late", theirs)
    assert model.compare(other, X, y, label="late").value == pytest.approx(expected)
    with pytest.raises(InputError, match="name one with `label`"):
        model.compare(other, X, y)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (X["b"][:10], "a score for each of the 1,500 rows"),
        (X["b"].mask(X.index == 7), "no score at position 7"),
        (Y, "must be numbers"),
        (LogisticRegression(), "must be a fitted classifier"),
        (RidgeClassifier().fit(X, IS_BAD), "ranks the class 'bad', and the other's classes are"),
    ],
)
def test_what_cannot_be_compared_is_refused(model, other, cause):
    with pytest.raises(InputError, match=cause):
        model.compare(other, X, Y)


@pytest.mark.parametrize("unknown", ["pending", None])
def test_rows_without_a_label_are_left_out(model, unknown):
    card = Scorecard.from_card(pd.DataFrame({"input": ["a"], "rule": ["a > 0"], "points": [1]}))
    y, weights = IS_BAD.astype(int), np.where(X["a"] > 0, 3.0, 1.0)
    for ours, labels in ((model, Y), (linear().fit(X, y), y), (card, y)):
        late = np.where(X.index < 500, unknown, labels.astype(object))
        with pytest.warns(UnlabelledWarning, match="500 of 1,500 rows have no label"):
            found = ours.compare(X["b"], X, late, weights)
        assert found == ours.compare(X["b"][500:], X[500:], labels[500:], weights[500:])
