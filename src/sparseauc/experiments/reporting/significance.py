"""t-tests over an experiment's runs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import stdtr

from sparseauc.core.arrays import Frame
from sparseauc.experiments.reporting.runs import deviation, values_of

LEVEL = 0.025  # of a one-sided test, which is one end of a 95% interval


def p_above(ours: Any, bar: float, theirs: Any = None) -> float:
    """The one-sided p-value that the mean of `ours`, less that of `theirs`, exceeds `bar`.

    Both are series of runs. The test is paired if the runs are the same, and else Welch's; a
    single run is taken to vary as the other side's do. Where nothing can be tested, it gives 0.5.
    """
    if theirs is not None and ours.index.symmetric_difference(theirs.index).empty:
        ours, theirs = ours - theirs, None
    sides = [ours] if theirs is None else [ours, theirs]
    counts, spreads = np.array([(len(side), deviation(side)) for side in sides]).T
    gap = ours.mean() - bar - (0 if theirs is None else theirs.mean())
    if counts.max() < 2 or not abs(gap) > 1e-12:
        return 0.5
    shares = np.where(counts > 1, spreads, spreads.max()) ** 2 / counts
    if shares.sum() < 1e-24:
        return float(gap < 0)
    freedom = counts.max() - 1
    if counts.min() > 1:
        freedom = shares.sum() ** 2 / (shares**2 / (counts - 1)).sum()
    return float(stdtr(freedom, -gap / np.sqrt(shares.sum())))


def paired_outcome(reference: Any, rival: Any) -> int:
    """+1 or -1 if a two-sided paired t-test at 95% finds the reference higher or lower, else 0."""
    p = p_above((reference - rival).dropna(), 0) if len(reference) and len(rival) else 0.5
    return int(p < LEVEL) - int(p > 1 - LEVEL)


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
