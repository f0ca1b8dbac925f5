"""Intervals and t-tests over an experiment's runs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from sparseauc.core.arrays import Frame, Series
from sparseauc.experiments.reporting.runs import deviation, values_of
from sparseauc.experiments.reporting.specs import MARGIN

LEVEL = 0.025  # of a one-sided test, which is one end of a 95% interval
EQUIVALENCE_LEVEL = 0.05  # of each of the two one-sided tests that show a tie
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Gap:
    """An estimated difference of means, with the t distribution of its error.

    Attributes
    ----------
    mean : float
        The estimate.
    error : float
        Its standard error. It is infinite where single runs allow no test.
    freedom : float
        The error's degrees of freedom.
    runs : int
        The number of our runs behind it.
    fixed_error : float
        The standard error that would remain after any number of them, such as a published mean's.
    """

    mean: float
    error: float
    freedom: float
    runs: int
    fixed_error: float = 0

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The two-sided confidence interval."""
        reach = self.error * float(stdtrit(self.freedom, (1 + level) / 2))
        return self.mean - reach, self.mean + reach

    def p_above(self, bar: float = 0) -> float:
        """The one-sided p-value for a true difference above `bar`; 0.5 without evidence."""
        if not abs(self.mean - bar) > _ROUNDING:
            return 0.5
        return float(stdtr(self.freedom, (bar - self.mean) / max(self.error, _ROUNDING**2)))

    def p_below(self, bar: float = 0) -> float:
        """The one-sided p-value for a true difference below `bar`; 0.5 without evidence."""
        return replace(self, mean=-self.mean).p_above(-bar)

    def is_equivalent(self, margin: float = MARGIN) -> bool:
        """Whether two one-sided tests at 5% put the difference within `margin` of zero."""
        return max(self.p_above(-margin), self.p_below(margin)) < EQUIVALENCE_LEVEL

    def after(self, runs: int, widening: float = 1) -> "Gap":
        """The gap after so many runs of the same mean and spread, with its error widened."""
        growth, fixed = runs / max(self.runs, 1), self.fixed_error**2
        error = widening * math.sqrt(fixed + max(0, self.error**2 - fixed) / growth)
        freedom = self.freedom if fixed else (self.freedom + 1) * growth - 1
        return replace(self, error=error, freedom=max(1, freedom), runs=runs)


def _weighted(mean: float, variances: Sequence[float], freedoms: Sequence[float], runs: int) -> Gap:
    """The gap whose error sums independent `variances`, with Satterthwaite's degrees of freedom."""
    total = float(np.sum(variances))
    if not 0 < total < math.inf:
        return Gap(mean, math.sqrt(total), min(freedoms), runs)
    freedom = 1 / np.sum((np.divide(variances, total)) ** 2 / freedoms)
    return Gap(mean, math.sqrt(total), float(freedom), runs)


def _between_samples(mean: float, spreads: Sequence[float], counts: Sequence[int]) -> Gap:
    """Welch's gap. A side with a single run is taken to vary as the other does."""
    if max(counts) < 2:
        return Gap(mean, math.inf, 1, counts[0])
    if min(counts) < 2:
        error = max(spreads) * math.sqrt(sum(1 / count for count in counts))
        return Gap(mean, error, max(counts) - 1, counts[0])
    variances = [spread**2 / count for spread, count in zip(spreads, counts, strict=True)]
    return _weighted(mean, variances, [count - 1 for count in counts], counts[0])


def gap_between(ours: Series, theirs: Series | None = None) -> Gap:
    """The mean of `ours`, less that of `theirs`.

    Parameters
    ----------
    ours, theirs : Series
        A measure, indexed by run. The runs are paired if the two indexes agree, and else the test
        is Welch's. Without `theirs`, the gap is that from zero.

    Returns
    -------
    Gap
    """
    if theirs is not None and ours.index.symmetric_difference(theirs.index).empty:
        ours, theirs = ours - theirs, None
    if theirs is None:
        return _between_samples(float(ours.mean()), [deviation(ours)], [len(ours)])
    spreads, counts = [deviation(ours), deviation(theirs)], [len(ours), len(theirs)]
    return _between_samples(float(ours.mean() - theirs.mean()), spreads, counts)


def gap_to_published(ours: Series, mean: float, spread: float, runs: int) -> Gap:
    """The mean of `ours`, less a published one, counting the uncertainty of both.

    Parameters
    ----------
    ours : Series
        A measure, with a value for each run.
    mean, spread, runs : float, float, int
        The paper's mean, its standard deviation over runs, and their number.

    Returns
    -------
    Gap
    """
    gap = _between_samples(float(ours.mean() - mean), [deviation(ours), spread], [len(ours), runs])
    return replace(gap, fixed_error=spread / math.sqrt(runs))


def mean_gap(gaps: Sequence[Gap]) -> Gap:
    """The mean of independent gaps, such as those on a fixed list of datasets."""
    variances = [(gap.error / len(gaps)) ** 2 for gap in gaps]
    mean, runs = float(np.mean([gap.mean for gap in gaps])), min(gap.runs for gap in gaps)
    return _weighted(mean, variances, [gap.freedom for gap in gaps], runs)


def paired_outcome(reference: Any, rival: Any) -> int:
    """+1 or -1 if a two-sided paired t-test at 95% finds the reference higher or lower, else 0."""
    if not (len(reference) and len(rival)):
        return 0
    p = gap_between((reference - rival).dropna()).p_above()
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
