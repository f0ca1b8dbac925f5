"""The estimators whose files and pickles stand for what users stored with a release.

`python cases.py FOLDER CHECKOUT`, run with that release installed, freezes them and the examples
in the manual of its checkout. Never write a folder again.
"""

import csv
import json
import pickle
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from sparseauc import Scorecard, SparseAUCClassifier, SparseAUCClassifierCV, load
from sparseauc.cli import main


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


def loans(n=1200):
    """Rows with a special code, missing values, and a level that needs quotes."""
    at = np.arange(n)
    X = pd.DataFrame(
        {
            "debt": np.where(at % 7 == 3, np.nan, (40 + 30 * np.sin(at)).round(1)),
            "months": np.where(at % 5 == 1, -9, at * 37 % 101),
            "job": np.array(["Sales", "Self, part-time", "Büro"])[at % 3],
        }
    )
    signal = X.debt.fillna(75) / 30 + (X.job == "Sales") + (X.months == -9) - X.months / 80
    return X, np.where(signal + np.cos(2.3 * at) > 2.2, "bad", "good")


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
    "special_values": (plain(kernel="additive", special_values=[-9]), loans, "fit"),
    "neutral": (plain(kernel="additive", gaps="neutral"), loans, "fit"),
    "card": (Scorecard(5, random_state=0), frame, "fit"),
    "card_first_label": (Scorecard(5, pos_label="no", random_state=0), frame, "fit"),
    "card_special_values": (Scorecard(special_values=[-9], random_state=0), loans, "fit"),
    "credit_card": (Scorecard(pdo=20, base=(600, 50), random_state=0), loans, "fit"),
}


def edit(text):
    """A card's CSV with two more points in its last line."""
    lines = list(csv.reader(text.splitlines()))
    at = lines[0].index("points")
    lines[-1][at] = str(int(lines[-1][at]) + 2)
    return lines


def write_cards(folder):
    """Cards as users keep them: as exported, and edited in a spreadsheet or with pandas."""
    folder.mkdir()
    for name, options in {"plain": {}, "credit": {"pdo": 20, "base": (600, 50)}}.items():
        card = Scorecard(special_values=[-9], random_state=0, **options).fit(*loans())
        text = card.to_csv(folder / f"{name}.csv")
        with open(folder / f"{name}_edited.csv", "w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(edit(text))
        if name == "plain":
            card.card_[1:].to_csv(folder / "plain_shortened.csv", index=False)


def edited(name, method):
    def make(folder):
        return getattr(Scorecard.from_card(folder / "cards" / f"{name}.csv"), method)(*loans())

    return make


def commanded(options):
    def make(folder):
        X, y = loans()
        with tempfile.TemporaryDirectory() as scratch:
            data, model = f"{scratch}/loans.csv", f"{scratch}/model.parquet"
            X.assign(label=y, paid=(y == "good").astype(int)).to_csv(data, index=False)
            main(["fit", data, *options.split(), "-o", model])
            return load(model)

    return make


# name: what makes a fitted estimator of `loans`, given the release's folder
MADE = {
    "edited_card": edited("plain_edited", "calibrate"),
    "refitted_card": edited("plain_shortened", "refit"),
    "edited_credit_card": edited("credit_edited", "calibrate"),
    "refitted_credit_card": edited("credit_edited", "refit"),
    "command": commanded("--label label --drop paid --budget 10%"),
    "command_positive_0": commanded("--label paid --drop label --positive 0"),
    "command_card": commanded("--label label --drop paid --rules 6"),
}


def predictions(model, rows):
    X = rows(42 if rows is loans else 12)[0]
    found = {
        "probabilities": model.predict_proba(X).round(8).tolist(),
        "decisions": model.decision_function(X).round(8).tolist(),
    }
    if isinstance(model, Scorecard):
        found["points"] = model.points(X).tolist()
    return found


def write_json(content, path):
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def store(model, stem):
    model.save(stem.with_suffix(".parquet"))
    stem.with_suffix(".pickle").write_bytes(pickle.dumps(model))


def freeze_cards(folder):
    write_cards(folder)
    expected = {}
    for path in sorted(folder.glob("*.csv")):
        card = Scorecard.from_card(path)
        path.with_suffix(".pickle").write_bytes(pickle.dumps(card))
        expected[path.stem] = {"points": card.points(loans(42)[0]).tolist()}
        expected[path.stem]["auc"] = card.score(*loans())
    write_json(expected, folder / "totals.json")


def freeze_examples(folder, checkout):
    folder.mkdir()
    for page in [checkout / "README.md", *checkout.glob("docs/*.md")]:
        if blocks := re.findall(r"^```python\n(.*?)^```", page.read_text(), re.S | re.M):
            (folder / f"{page.stem}.txt").write_text("\n".join(blocks))


def freeze(folder, checkout):
    folder.mkdir()
    freeze_examples(folder / "examples", checkout)
    freeze_cards(folder / "cards")
    expected = {}
    for name, (model, rows, method) in CASES.items():
        X, y = rows()
        first = 2 * len(y) // 3
        store(getattr(model, method)(X[:first], y[:first]), folder / name)
        expected[name] = predictions(model, rows)
        if method == "partial_fit":
            model.partial_fit(X[first:], y[first:])
            expected[name]["continued"] = predictions(model, rows)
    for name, make in MADE.items():
        store(model := make(folder), folder / name)
        expected[name] = predictions(model, loans)
    write_json(expected, folder / "predictions.json")


if __name__ == "__main__":
    freeze(Path(sys.argv[1]), Path(sys.argv[2]))
