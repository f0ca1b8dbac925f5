"""Scoring a file with `sparseauc predict`, beside pandas and LightGBM."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from sparseauc import SparseAUCClassifier, cli
from sparseauc.core.auc import roc_auc
from sparseauc.solvers.boosting import LightGBM
from sparseauc.solvers.problem import Problem

from .harness import Comparison, Contender, Datasets
from .selection import peer_module

_ROWS = 1_000_000


def streaming(data: Datasets) -> Iterator[Comparison]:
    """Both sides read a Parquet file, and write one of ids, probabilities and alerts."""
    lightgbm = peer_module("lightgbm")
    X, y, X_test, y_test = data.split("ijcnn1")
    names = [f"x{j}" for j in range(X.shape[1])]
    model = SparseAUCClassifier(kernel="additive").fit(pd.DataFrame(X, columns=names), y)
    stored = LightGBM().fit(Problem(X, y)).auxiliary["model"]
    booster = lightgbm.Booster(model_str=stored.tobytes().decode())
    drawn = np.random.default_rng(0).integers(len(X_test), size=_ROWS)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "rows.parquet"), Path(folder, "scores.parquet")
        pd.DataFrame(X_test[drawn], columns=names).assign(id=np.arange(_ROWS)).to_parquet(source)
        model.save(saved := Path(folder, "model.parquet"))

        def ours() -> None:
            options = "--id", "id", "--force", "-o", str(target)  # over the peer's output
            cli.main(["predict", str(saved), str(source), *options])

        def theirs() -> None:
            frame = pd.read_parquet(source)
            probability = booster.predict(frame[names], num_threads=1)
            scores = frame[["id"]].assign(probability=probability, alert=probability > y.mean())
            scores.to_parquet(target)

        def auc(_: None) -> float:
            return roc_auc(y_test[drawn], pd.read_parquet(target)["probability"])

        peer = f"pandas and LightGBM, {booster.num_trees()} trees"
        yield Comparison(
            "Scoring a Parquet file of 1 million rows drawn from ijcnn1",
            Contender(f"predict, additive, {model.k_} tables", ours, auc),
            [Contender(peer, theirs, auc, repeats=1, warm_up=False, target=10.0)],
        )


BENCHMARKS = {"streaming": streaming}
