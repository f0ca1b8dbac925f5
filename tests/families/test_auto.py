from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from sparseauc import SparseAUCClassifier, SparseAUCClassifierCV, load
from sparseauc.families.blend.features import Blend


def auto(k=None, **options):
    return SparseAUCClassifierCV(k, kernel="auto", cv=2, ridge=0.02, random_state=0, **options)


def oblique(n, seed):
    """A wave across four columns, which no pair of them shows, beside plain effects."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 5)), columns=[*"abcd", "debt"])
    frame["town"] = [f"t{code}" for code in rng.integers(60, size=n)]
    frame["job"] = rng.choice(np.array(["cook", "pilot", None]), n)
    odds = 3 * np.cos(frame[[*"abcd"]].sum(axis=1) + 2 * frame.job.isna()) + np.sin(2 * frame.debt)
    odds += frame.debt + (frame.town < "t3") - 2.5
    return frame, rng.random(n) < expit(odds.to_numpy())


X, y = oblique(2000, 0)
X_NEW, Y_NEW = oblique(4000, 1)


@pytest.fixture(scope="module")
def model():
    return auto(80).fit(X, y)


def test_cosines_join_where_they_pay(model):
    tables = SparseAUCClassifier(kernel="additive").fit(X, y)
    assert model.score(X_NEW, Y_NEW) > tables.score(X_NEW, Y_NEW) + 0.05
    assert model.k_ <= 80 and "debt" in model.selected_features_
    assert any(name.startswith("cos(") and "job" in name for name in model.selected_features_)


def test_the_blend_is_calibrated(model):
    assert model.predict_proba(X_NEW)[:, 1].mean() == pytest.approx(Y_NEW.mean(), abs=0.025)


def test_scores_files_and_explanations_agree(model, tmp_path):
    (ranker,), coded = model.model_.rankers, model.model_.schema.apply(X_NEW)
    assert_allclose(
        ranker.features.transform(coded) @ ranker.weights, ranker.scores(coded), atol=1e-4
    )
    model.save(tmp_path / "model.parquet")
    assert_array_equal(load(tmp_path / "model.parquet").predict_proba(X), model.predict_proba(X))
    explained = model.explain(X_NEW[:50]).sum(axis=1)
    assert_allclose(explained, model.model_.log_odds(X_NEW[:50])[:, 0], atol=1e-4)


def test_a_blend_refuses_cosines_that_read_beyond_their_columns(model):
    blend = model.model_.rankers[0].features
    with pytest.raises(ValueError, match="reads beyond"):
        replace(blend, numbers=blend.numbers[:-1])


@pytest.mark.filterwarnings("ignore::sparseauc.core.errors.DriftWarning")
def test_a_monotone_column_stays_out_of_the_cosines():
    held = auto(48, monotonic_cst={"debt": 1}).fit(X, y)
    assert isinstance(held.model_.rankers[0].features, Blend)
    rows = X_NEW.iloc[np.repeat(np.arange(40), 101)].assign(
        debt=np.tile(np.linspace(-5, 5, 101), 40)
    )
    steps = np.diff(held.decision_function(rows).reshape(40, 101))
    assert steps.min() >= 0 and steps.sum(axis=1).min() > 1


def test_with_every_column_monotone_only_tables_remain():
    held = auto(monotonic_cst={"debt": 1}).fit(X[["debt"]], y)
    assert held.selected_features_.tolist() == ["debt"]


def test_threads_change_nothing(model):
    threaded = auto(80, n_jobs=3).fit(X, y)
    assert_array_equal(threaded.decision_function(X_NEW), model.decision_function(X_NEW))


def test_the_plain_class_validates_it_too():
    kinds = SparseAUCClassifier, SparseAUCClassifierCV
    plain, validated = (
        kind([24] if "CV" in kind.__name__ else 24, kernel="auto", random_state=0).fit(
            X[:400], y[:400]
        )
        for kind in kinds
    )
    assert_allclose(plain.predict_proba(X_NEW), validated.predict_proba(X_NEW))


def test_small_equal_weights_change_nothing():
    rows = np.r_[:300, :100]  # some rows twice
    plain, light = (auto(24).fit(X.iloc[rows], y[rows], w) for w in (None, np.full(400, 0.001)))
    assert_allclose(light.predict_proba(X_NEW), plain.predict_proba(X_NEW), atol=1e-5)
