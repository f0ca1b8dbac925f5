"""The folds that calibrate a linear or rbf model of many rows share its features."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit

from sparseauc import SparseAUCClassifier
from sparseauc.families.linear import kernel
from sparseauc.families.registry import KERNELS
from sparseauc.fitting.sample import Sample
from sparseauc.fitting.settings import Settings
from sparseauc.fitting.training import Rows, Training
from sparseauc.model.schema import Schema


def rows(kind, n_rows, signal, seed=0):
    """Inputs, labels and true risks. Ten columns matter."""
    rng = np.random.default_rng(seed)
    if kind == "words":
        counts = rng.poisson(np.r_[np.full(10, 0.3), np.full(1090, 0.03)], (n_rows, 1100))
        X = sparse.csr_array(counts.astype(np.float32))
    else:
        X = rng.standard_normal((n_rows, 300), np.float32)
    sums = (X[:, :10] > 0) @ np.ones(10)
    risks = expit(signal * (sums - sums.mean()) / sums.std() - 1)
    return X, rng.random(n_rows) < risks, risks


@pytest.mark.parametrize(("kind", "name"), [("words", "linear"), ("", "linear"), ("", "rbf")])
def test_a_fold_is_blind_to_the_labels_of_the_other_rows(kind, name):
    X, y, _ = rows(kind, 1200, 2)
    places = np.flatnonzero(np.arange(1200) % 3)
    part = Sample(places[:, None], [y[places]], None)
    settings = Settings(kernel=name, k=20, n_components=300)
    scores = [
        KERNELS[name].fit_left_out(settings, Sample(X, [labels], None))[0].scores_from(part)
        for labels in (y, np.where(np.arange(1200) % 3, y, ~y))
    ]
    assert np.ptp(scores[0][::3]) > 0
    assert_allclose(*scores, atol=1e-10)


@pytest.mark.parametrize("kind", ["words", "numbers"])
@pytest.mark.parametrize("budget", [{}, pytest.param({"max_inputs": 30}, marks=pytest.mark.slow)])
def test_noise_gets_nearly_flat_risks(kind, budget):
    X, y, _ = rows(kind, 2000, 0)
    model = SparseAUCClassifier(30, kernel="linear", **budget).fit(X[:1000], y[:1000])
    assert model.predict_proba(X[1000:])[:, 1].std() < 0.04
    assert model.model_.held_out["auc_low"] < 0.5


@pytest.mark.parametrize("kind", ["words", "numbers"])
@pytest.mark.parametrize("trait", ["plain", "weights", "groups and copies"])
def test_the_risks_are_those_of_folds_that_share_nothing(kind, trait, monkeypatch):
    X, y, risks = rows(kind, 2500, 1.5)
    rng, train, given = np.random.default_rng(1), np.arange(1500), {}
    if trait == "weights":
        given = {"sample_weight": rng.integers(0, 4, 1500)}
    if trait == "groups and copies":
        train = rng.permutation(np.r_[train, train[:700]])
        given = {"groups": train // 3}
    model = SparseAUCClassifier(30, kernel="linear")
    shared = model.fit(X[train], y[train], **given).predict_proba(X[1500:])[:, 1]
    reference = model.model_.held_out
    monkeypatch.setattr(kernel, "_SHARING_ROWS", np.inf)
    apart = model.fit(X[train], y[train], **given).predict_proba(X[1500:])[:, 1]
    assert not np.array_equal(shared, apart)
    assert np.abs(shared - apart).mean() < 0.015
    assert reference == pytest.approx(model.model_.held_out, abs=0.015)
    assert shared.mean() == pytest.approx(risks[1500:].mean(), abs=0.03)


@pytest.mark.parametrize("has_groups", [False, True])
def test_the_places_of_a_fold_hold_the_rows_of_the_encoded_fold(has_groups):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 3, (300, 3)).astype(float), rng.integers(0, 2, 300)
    given = Rows(X, y, rng.integers(0, 3, 300) / 2, np.arange(300) // 20 if has_groups else None)
    training = Training.of(given, np.arange(2), Schema.learn(X))
    assert training.sample.X.shape[0] < given.counted.size
    folds = zip(training.folds_of_places(3, 0), training.folds(3, 0), strict=True)
    for placed, encoded in (pair for fold in folds for pair in zip(*fold, strict=True)):
        values = training.sample.X[placed.X[:, 0]]
        assert_allclose(
            placed.row_weights @ np.c_[values, placed.targets[0]],
            encoded.row_weights @ np.c_[encoded.X, encoded.targets[0]],
        )
        assert placed.observations.sum() == pytest.approx(encoded.observations.sum())


@pytest.mark.parametrize(("positives", "n_folds"), [(6000, 1), (400, 2), (100, 3)])
def test_many_rows_need_fewer_folds_unless_a_class_is_rare(positives, n_folds):
    X, y = np.arange(13_000.0)[:, None], np.arange(13_000) < positives
    training = Training.of(Rows(X, y), np.array([False, True]), Schema.learn(X))
    assert len(training.folds_of_places(3, 0)) == n_folds
