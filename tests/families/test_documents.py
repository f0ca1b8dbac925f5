"""The linear kernel on counts of words, drawn from two topics whose rates are known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit

from sparseauc import InputError, SparseAUCClassifier, SparseAUCClassifierCV, load, roc_auc
from sparseauc.families.linear.words import damped

RATES = np.tile(np.r_[[0.12] * 20, [0.03] * 1180], (2, 1))
RATES[1, :10] *= 4
RATES[1, 10:20] /= 6


def documents(n_rows, seed):
    """Words that occur at their topic's rates, and then in bursts that say nothing."""
    rng = np.random.default_rng(seed)
    y = rng.random(n_rows) < 0.3
    occurs = rng.random((n_rows, 1200)) < RATES[y.astype(int)]
    return sparse.csr_array(occurs * rng.geometric(0.5, occurs.shape).astype(float)), y


X, Y = documents(900, 0)
NEW, NEW_Y = documents(3000, 1)


@pytest.fixture(scope="module")
def model():
    return SparseAUCClassifier(20).fit(X, Y)


def test_it_finds_the_words_and_ranks_nearly_as_the_true_odds_do(model):
    odds = RATES / (1 - RATES)
    best = roc_auc(NEW_Y, (NEW > 0) @ np.log(odds[1] / odds[0]))
    assert len(set(model.selected_features_) & {f"x{j}" for j in range(20)}) >= 18
    assert model.score(NEW, NEW_Y) > best - 0.015
    plain = SparseAUCClassifier(20, refit=False).fit(X, Y)
    assert model.score(NEW, NEW_Y) > plain.score(NEW, NEW_Y) + 0.01
    assert_allclose(NEW @ plain.coef_[0] + plain.intercept_, plain.decision_function(NEW))


@pytest.mark.parametrize("k", [20, 300])
def test_the_stored_auc_and_the_risks_hold_on_new_rows(k):
    model = SparseAUCClassifier(k).fit(X, Y)
    risks = model.predict_risk(NEW)
    assert model.model_.held_out["auc"] == pytest.approx(roc_auc(NEW_Y, risks), abs=0.025)
    for part in np.array_split(np.argsort(risks), 3):
        assert risks[part].mean() == pytest.approx(NEW_Y[part].mean(), abs=0.05)


def test_validation_stops_near_the_true_size():
    model = SparseAUCClassifierCV(kernel="linear", random_state=0).fit(X, Y)
    assert 16 <= model.k_ <= 64


def test_repeats_add_less_and_less():
    worth = damped(np.array([0, 1, 2, 3, 4, 5, 8, 9, 1e9, np.nan]))
    assert_allclose(worth, [0, 1, 4 / 3, 1.55, 1.55, 1.75, 1.75, 1.9, 1.9, np.nan])


def test_dense_rows_a_file_and_an_explanation_give_the_same_scores(model, tmp_path):
    rows, expected = NEW[:40], model.decision_function(NEW[:40])
    model.save(tmp_path / "model.parquet")
    assert_allclose(load(tmp_path / "model.parquet").decision_function(rows.toarray()), expected)
    assert_allclose(expit(model.explain(rows).sum(axis=1)), model.predict_risk(rows))
    twin = SparseAUCClassifier(20).fit(X.toarray(), Y)
    assert twin.selected_features_.tolist() == model.selected_features_.tolist()
    with pytest.raises(AttributeError, match="on counts of words, refit=False"):
        model.coef_  # noqa: B018


def test_an_amount_among_the_words_is_not_damped_whatever_its_unit():
    amounts = np.random.default_rng(0).lognormal(size=Y.size) * (1 + 3 * Y) * (np.arange(900) % 2)
    scores = []
    for unit in (1, 1e5):
        rows = sparse.hstack([X, unit * amounts[:, None]], format="csr")
        model = SparseAUCClassifier(25).fit(rows, Y)
        assert "x1200" in model.selected_features_
        scores.append(model.decision_function(rows))
    assert_allclose(*scores, atol=0.05)


def test_required_words_and_signs_are_kept():
    frame = pd.DataFrame(X.toarray()).add_prefix("w")
    asked = {"required": ["w700", "w701"], "monotonic_cst": {"w0": -1, "w1": 1}}
    model = SparseAUCClassifier(20, kernel="linear", **asked).fit(frame, Y)
    weights = dict(zip(model.selected_features_, model.selected_weights_, strict=True))
    assert weights["w700"] and weights["w701"] and weights["w1"] > 0 and "w0" not in weights
    with pytest.raises(InputError, match="k = 1 cannot hold 2 `required` columns"):
        SparseAUCClassifier(1, kernel="linear", **asked).fit(frame, Y)


def test_weights_decide_which_documents_count():
    rows, y = sparse.vstack([X, NEW[:900]], format="csr"), np.r_[Y, ~NEW_Y[:900]]
    weights = np.repeat([1.0, 0.01], 900)
    assert SparseAUCClassifier(20).fit(rows, y, weights).score(NEW[900:], NEW_Y[900:]) > 0.9
    assert SparseAUCClassifier(20).fit(rows, y, weights[::-1]).score(NEW[900:], NEW_Y[900:]) < 0.1
