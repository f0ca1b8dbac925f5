import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import KFold

from sparseauc import SparseAUCClassifier, SparseAUCClassifierCV, load
from sparseauc.core.artifacts import read_table, write_table
from sparseauc.core.errors import ArtifactError
from sparseauc.solvers.registry import method_names, parameter_names

STORED = Path(__file__).with_name("format1")


def table(n=240):
    at = np.arange(n)
    frame = pd.DataFrame(
        {"a": np.sin(at), "b": np.exp(np.cos(0.7 * at)), "c": np.array(["u", "v", "w"])[at % 3]}
    )
    y = np.where(frame.a + (frame.c == "v") + np.cos(2.3 * at) / 2 > 0.8, "yes", "no")
    frame.loc[at % 11 == 0, "b"] = np.nan
    return frame, y


def round_trip(model, path):
    model.save(path)
    return load(path)


@pytest.mark.parametrize(
    "model",
    [
        SparseAUCClassifier(2, refit=True, kernel="linear"),
        SparseAUCClassifier(5, kernel="rbf", random_state=np.random.RandomState(0)),
        SparseAUCClassifier(5, kernel="adaptive"),
        SparseAUCClassifier(2, kernel="adaptive", bandwidth=np.inf),
        SparseAUCClassifierCV(cv=KFold(3), ridge=np.array([0.1, 1]), kernel="linear"),
        SparseAUCClassifierCV([1, 3], solver="SHT-AUC", cv=2),
    ],
    ids=lambda model: f"{type(model).__name__}-{model.kernel}",
)
def test_a_loaded_model_is_the_saved_one(model, tmp_path):
    X, y = table()
    loaded = round_trip(model.fit(X, y), tmp_path / "model.parquet")
    assert type(loaded) is type(model)
    for name in ("selected_features_", "selected_weights_", "feature_names_in_", "classes_"):
        assert_array_equal(getattr(loaded, name), getattr(model, name))
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert (tmp_path / "model.parquet").stat().st_size < 8000


@pytest.mark.parametrize("solver", method_names())
def test_every_method_fits_and_survives_saving(solver, tmp_path):
    if solver == "LightGBM":
        pytest.importorskip("lightgbm")
    X, y = table()
    k = 3 if "k" in parameter_names(solver) else None
    params = {"step": 0.05} if solver == "CSHT" else None  # its default is noisy on few rows
    model = SparseAUCClassifier(k, solver=solver, solver_params=params, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.85
    assert k in (None, model.k_)
    loaded = round_trip(model, tmp_path / "model.parquet")
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))


def test_streams_go_on_in_a_new_process(tmp_path):
    X, y = table()
    X[100:].assign(y=y[100:]).to_parquet(tmp_path / "rest.parquet")
    options = [
        {"k": 3},
        {"kernel": "rbf", "n_components": 32},
        {"solver": "SOLAM"},
        {"solver": "OAMseq"},
    ]
    models = [
        SparseAUCClassifier(random_state=0, **o).partial_fit(X[:100], y[:100]) for o in options
    ]
    for at, model in enumerate(models):
        model.save(tmp_path / f"{at}.model")
    code = """
import glob, pandas, sparseauc
X = pandas.read_parquet("rest.parquet")
for path in glob.glob("*.model"):
    sparseauc.load(path).partial_fit(X, X.y).save(path)
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    for at, model in enumerate(models):
        expected = model.partial_fit(X[100:], y[100:]).predict_proba(X)
        assert_array_equal(load(tmp_path / f"{at}.model").predict_proba(X), expected)
        assert model.score(X, y) > 0.85


@pytest.mark.parametrize("name", ["linear", "rbf", "adaptive", "linear_terms", "stream"])
def test_files_of_format_1_still_load(name):
    """Never write these files again: they stand for the models that users have saved."""
    expected = json.loads((STORED / "probabilities.json").read_text())[name]
    model = load(STORED / f"{name}.parquet")
    assert_allclose(model.predict_proba(table(12)[0])[:, 1], expected, atol=1e-4)
    assert clone(model).get_params() == model.get_params()


def test_bad_files_are_refused_by_name(tmp_path):
    path, good = tmp_path / "bad.parquet", STORED / "adaptive.parquet"
    path.write_bytes(good.read_bytes()[:-50])
    with pytest.raises(ArtifactError, match="bad.parquet: damaged"):
        load(path)
    write_table({"x": [1]}, path)
    with pytest.raises(ArtifactError, match="not a saved model"):
        load(path)
    write_table(read_table(good), path, model_format=5)
    with pytest.raises(ArtifactError, match="format 5 is newer"):
        load(path)
    write_table(read_table(good)[:4], path, model_format=1)
    with pytest.raises(ArtifactError, match="not a valid model"):
        load(path)


def test_terms_that_read_beyond_their_inputs_are_refused(tmp_path):
    model = load(STORED / "adaptive.parquet")
    assert model.inputs_
    model.model_.rankers[0].features.terms.inputs[0, 0] = 999
    with pytest.raises(ArtifactError, match="reads beyond"):
        round_trip(model, tmp_path / "model.parquet")
