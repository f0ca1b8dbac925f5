"""What a model says of itself, and of new rows, when it can memorise its training rows."""

import numpy as np
import pytest
from scipy import sparse

from sparseauc import SparseAUCClassifier, roc_auc


def documents(n, seed):
    """Counts of 2,000 words, of which 60 are more or less common among the positives."""
    rng = np.random.default_rng(seed)
    y, rates = rng.random(n) < 0.3, np.tile(12 / (np.arange(2000) + 10.0), (2, 1))
    rates[1, 10:610:10] *= np.exp(rng.normal(size=60))
    return sparse.csr_array(rng.poisson(rates[y.astype(int)]).astype(float)), y


def genes(n, seed):
    rng = np.random.default_rng(seed)
    y, X = rng.random(n) < 0.4, rng.normal(size=(n, 1000))
    X[y, :15] += 1
    return X, y


def moves_the_score(model, rows):
    return any(finding.kind == "score" for finding in model.monitor(rows).findings)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "draw, n, k", [(documents, 300, 200), (documents, 1050, 200), (genes, 60, 20)]
)
def test_unchanged_rows_do_not_move_the_score(draw, n, k, seed):
    X, y = draw(n + 1000, seed)
    assert not moves_the_score(SparseAUCClassifier(k=k).fit(X[:n], y[:n]), X[n:])


def test_a_batch_of_positives_still_does():
    X, y = documents(2050, 0)
    model = SparseAUCClassifier(k=200).fit(X[:1050], y[:1050])
    assert moves_the_score(model, X[1050:][y[1050:]])


@pytest.mark.parametrize(
    "rows, columns, seeds", [(1000, 50, 4), pytest.param(2000, 1500, 1, marks=pytest.mark.slow)]
)
def test_the_additive_model_claims_nothing_on_many_columns_of_noise(rows, columns, seeds):
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(2 * rows, columns)), rng.random(2 * rows) < 0.3
        model = SparseAUCClassifier().fit(X[:rows], y[:rows])
        risks = model.predict_risk(X[rows:])
        assert model.model_.held_out["auc"] == pytest.approx(roc_auc(y[rows:], risks), abs=0.07)
        assert risks.std() < 0.05
