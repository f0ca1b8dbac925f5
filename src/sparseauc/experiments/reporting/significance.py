"""Means, deviations and paired tests over an experiment's runs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sparseauc.core.arrays import Frame


def values_of(runs: Frame, dataset: str, method: str, metric: str) -> Any:
    """A metric by (seed, fold); empty if the method did not record it on the dataset."""
    chosen = runs[(runs["dataset"] == dataset) & (runs["method"] == method)]
    if chosen.empty or metric not in chosen:
        return pd.Series(dtype=float)
    return chosen.set_index(["seed", "fold"])[metric].dropna()


def mean_scores(runs: Frame, metric: str) -> Frame:
    """A metric's mean by dataset (rows) and method (columns), where it was recorded."""
    if runs.empty or metric not in runs:
        return pd.DataFrame()
    return runs.pivot_table(metric, "dataset", "method", sort=False)


def deviation(values: Any) -> float:
    """The sample standard deviation; 0 for a single run."""
    return float(values.std(ddof=1)) if len(values) > 1 else 0.0


def paired_outcome(reference: Any, rival: Any) -> int:
    """+1 or -1 if a two-sided paired t-test at 95% finds the reference higher or lower, else 0."""
    from scipy.stats import ttest_1samp

    gaps = (reference - rival).dropna()
    if len(gaps) < 2 or abs(gaps.mean()) <= 1e-12:
        return 0
    is_constant = np.ptp(gaps) <= 1e-12
    return int(np.sign(gaps.mean())) if is_constant or ttest_1samp(gaps, 0).pvalue < 0.05 else 0


def leaders(values: Mapping[str, Any], sign: int = 1) -> list[str]:
    """The method with the best mean, and those that a paired t-test does not find worse.

    `values` maps methods to `values_of`; `sign` is -1 if lower is better. A single run allows no
    test, so then only the best lead.
    """
    means = {method: sign * own.mean() for method, own in values.items() if len(own)}
    best = max(means, key=means.__getitem__, default="")
    return [
        method
        for method in means
        if means[method] == means[best]
        or (len(values[method]) > 1 and not paired_outcome(values[best], values[method]))
    ]


def win_tie_loss(runs: Frame, reference: str, rival: str, metric: str) -> dict[str, int]:
    """On how many datasets the reference is significantly higher, level, and lower."""
    outcomes = [
        paired_outcome(
            values_of(runs, dataset, reference, metric), values_of(runs, dataset, rival, metric)
        )
        for dataset in runs.loc[runs["method"] == rival, "dataset"].unique()
    ]
    return {"wins": outcomes.count(1), "ties": outcomes.count(0), "losses": outcomes.count(-1)}
