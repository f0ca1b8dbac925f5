"""The estimators whose files and pickles stand for what users stored with a release.

`python cases.py FOLDER`, run with that release installed, freezes them. Never write a folder again.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from sparseauc import SparseAUCClassifier, SparseAUCClassifierCV


def frame(n=240):
    at = np.arange(n)
    X = pd.DataFrame(
        {
            "a": np.sin(at),
            "b": np.where(at % 11 == 0, np.nan, np.exp(np.cos(0.7 * at))),
            "c": np.array(["u", "v", "w"])[at % 3],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(at * 37 % 101, "D"),
            "flag": at % 5 == 0,
        }
    )
    signal = X.a + (X.c == "v") + (at * 37 % 101) / 100 + np.cos(2.3 * at) / 2
    return X, np.where(signal > 1.3, "yes", "no")


def array(n=240):
    X, y = frame(n)
    return X[["a", "b", "flag"]].to_numpy(float), (y == "yes").astype(int)


def three_classes(n=240):
    X, y = frame(n)
    return X, np.where(X.a < -0.7, "never", y)


def frauds(n=240):
    X, y = frame(n)
    return X, np.where(y == "yes", "fraud", "ok")


def rings(n=240):
    at = np.arange(n)
    X = frame(n)[0].assign(b=np.cos(0.7 * at), e=np.sin(1.9 * at))
    return X, np.cos(2 * (X.a + X.b + X.e)) > 0


def documents(n=240):
    rows, columns = np.repeat(np.arange(n), 6), np.arange(6 * n) ** 2 % 1201
    X = sparse.csr_array((1.0 + columns % 3, (rows, columns)), (n, 1201))
    return X, X[:, :300].sum(axis=1) > 3


def plain(*arguments, **options):
    return SparseAUCClassifier(*arguments, random_state=0, **{"kernel": "linear"} | options)


def validated(*arguments, **options):
    return SparseAUCClassifierCV(*arguments, cv=2, random_state=0, **{"kernel": "linear"} | options)


# name: the estimator, its rows, and how it learns
CASES = {
    "linear": (plain(5, threshold=0.4), frame, "fit"),
    "array": (plain(2, refit=True), array, "fit"),
    "classes": (plain(3), three_classes, "fit"),
    "rbf": (plain(5, kernel="rbf", n_components=16), frame, "fit"),
    "adaptive": (plain(6, kernel="adaptive"), frame, "fit"),
    "linear_terms": (plain(2, kernel="adaptive", bandwidth=np.inf), frame, "fit"),
    "documents": (plain(4, kernel="adaptive", bandwidth=np.inf), documents, "fit"),
    "thresholded": (plain(3, solver="SHT-AUC"), frame, "fit"),
    "auxiliary": (plain(solver="CAPO"), array, "fit"),
    "cv_linear": (validated(4), frame, "fit"),
    "cv_rbf": (validated(4, kernel="rbf", n_components=16), frame, "fit"),
    "cv_adaptive": (validated(8, kernel="adaptive"), frame, "fit"),
    "moment_stream": (plain(3), frame, "partial_fit"),
    "rbf_stream": (plain(4, kernel="rbf", n_components=8), frame, "partial_fit"),
    "solam_stream": (plain(solver="SOLAM"), frame, "partial_fit"),
    "oam_stream": (plain(solver="OAMseq"), array, "partial_fit"),
    "adaoam_stream": (plain(solver="AdaOAM"), array, "partial_fit"),
    "additive": (plain(kernel="additive", monotonic_cst={"a": 1}), frame, "fit"),
    "additive_classes": (plain(kernel="additive"), three_classes, "fit"),
    "first_label": (plain(kernel="additive", pos_label="no"), frame, "fit"),
    "common_label": (plain(3), frauds, "fit"),
    "cv_budget": (validated(kernel="additive", max_inputs=2), frame, "fit"),
    "cv_auto": (validated(16, kernel="auto"), rings, "fit"),
}


def predictions(model, rows):
    X = rows(12)[0]
    return {
        "probabilities": model.predict_proba(X).round(8).tolist(),
        "decisions": model.decision_function(X).round(8).tolist(),
    }


def write_json(content, path):
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def freeze(folder):
    folder.mkdir()
    expected = {}
    for name, (model, rows, method) in CASES.items():
        X, y = rows()
        getattr(model, method)(X[:160], y[:160]).save(folder / f"{name}.parquet")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        expected[name] = predictions(model, rows)
        if method == "partial_fit":
            expected[name]["continued"] = predictions(model.partial_fit(X[160:], y[160:]), rows)
    write_json(expected, folder / "predictions.json")


if __name__ == "__main__":
    freeze(Path(sys.argv[1]))
