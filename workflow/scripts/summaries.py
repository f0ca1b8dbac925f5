"""Means, deviations and paired tests over an experiment's runs."""

from typing import Any

import numpy as np
import pandas as pd

from sparseauc.artifacts import read_metadata, read_table

UNAVAILABLE = "unavailable"


def load_runs(path: str) -> tuple[Any, list[dict[str, Any]], dict[str, Any]]:
    """An experiment's runs, the description of its datasets, and its settings."""
    runs, metadata = read_table(path).to_pandas(), read_metadata(path)
    if len(runs):
        runs["zero_weights_pct"] = 100 * (1 - runs["nonzeros"] / runs["features"])
    return runs, metadata["datasets"], metadata["settings"]


def values_of(runs: Any, dataset: str, method: str, metric: str) -> Any:
    """A metric by (seed, fold); empty if the method did not run on the dataset."""
    chosen = runs[(runs["dataset"] == dataset) & (runs["method"] == method)]
    return chosen.set_index(["seed", "fold"])[metric] if len(chosen) else pd.Series(dtype=float)


def deviation(values: Any) -> float:
    """The sample standard deviation; 0 for a single run."""
    return float(values.std(ddof=1)) if len(values) > 1 else 0.0


def paired_outcome(reference: Any, rival: Any) -> int:
    """+1 or -1 if a two-sided paired t-test at 95% finds the reference higher or lower, else 0."""
    from scipy.special import stdtrit

    gaps = (reference - rival).dropna()
    if len(gaps) < 2:
        return 0
    margin = stdtrit(len(gaps) - 1, 0.975) * deviation(gaps) / np.sqrt(len(gaps))
    return int(np.sign(gaps.mean())) if abs(gaps.mean()) > margin + 1e-12 else 0


def win_tie_loss(runs: Any, reference: str, rival: str, metric: str) -> dict[str, int]:
    """On how many datasets the reference is significantly higher, level, and lower."""
    outcomes = [
        paired_outcome(
            values_of(runs, dataset, reference, metric), values_of(runs, dataset, rival, metric)
        )
        for dataset in runs.loc[runs["method"] == rival, "dataset"].unique()
    ]
    return {"wins": outcomes.count(1), "ties": outcomes.count(0), "losses": outcomes.count(-1)}
