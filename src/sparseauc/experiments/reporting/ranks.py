"""Comparing methods across datasets by ranks.

The procedure is that of Demšar, "Statistical Comparisons of Classifiers over Multiple Data Sets"
(2006), with the pairwise tests that Benavoli, Corani and Mangili recommend in "Should We Really
Use Post-Hoc Tests Based on Mean-Ranks?" (2016).
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtrc

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import InputError


@dataclass(frozen=True)
class Ranking:
    """How methods compare across datasets.

    Attributes
    ----------
    mean_ranks : dict
        Each method's mean rank, best first. The best on a dataset has rank 1; ties share ranks.
    friedman_p : float
        The Friedman test's p-value for "all methods are alike", corrected for ties.
    pairwise_p : DataFrame of shape (n_methods, n_methods)
        Two-sided Wilcoxon signed-rank p-values, adjusted over all pairs by Holm's method.
    n_datasets : int
        The datasets on which every method has a score. Only these count.
    """

    mean_ranks: dict[str, float]
    friedman_p: float
    pairwise_p: Frame
    n_datasets: int

    def cliques(self, alpha: float = 0.05) -> list[list[str]]:
        """The longest runs of two or more methods, in rank order, in which no pair differs."""
        order = list(self.mean_ranks)
        alike = self.pairwise_p.loc[order, order].to_numpy() >= alpha
        cliques, reached = [], 0
        for first in range(len(order)):
            end = first + 1
            while end < len(order) and alike[first:end, end].all():
                end += 1
            if end > max(reached, first + 1):
                cliques.append(order[first:end])
                reached = end
        return cliques


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's step-down adjustment of a family of p-values, in their given order."""
    raw = np.asarray(p_values, float)
    order, adjusted = np.argsort(raw), np.empty(raw.size)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(raw.size, 0, -1))
    return np.minimum(adjusted, 1.0)


def wilcoxon_p(first: ArrayLike, second: ArrayLike) -> float:
    """The two-sided signed-rank p-value of paired scores. Equal pairs are left out."""
    from scipy.stats import wilcoxon  # slow, and most tables have no ranks

    gaps = np.round(np.subtract(first, second), 12)
    gaps = gaps[gaps != 0]
    return float(wilcoxon(gaps).pvalue) if gaps.size > 1 else 1.0


def _friedman_p(ranks: NDArray[np.float64]) -> float:
    """SciPy's test refuses two methods, and gives NaN where everything ties."""
    k = ranks.shape[1]
    centred = ranks - (k + 1) / 2
    if not centred.any():
        return 1.0
    statistic = (k - 1) * np.sum(centred.sum(axis=0) ** 2) / np.sum(centred**2)
    return float(chdtrc(k - 1, statistic))


def rank_methods(scores: Frame, higher_is_better: bool = True) -> Ranking:
    """Mean ranks, the Friedman test, and Wilcoxon tests of all pairs with Holm's correction.

    Parameters
    ----------
    scores : DataFrame of shape (n_datasets, n_methods)
        One score per dataset and method. A dataset with a missing score is left out.
    higher_is_better : bool, default=True
        False for times, sizes and losses.

    Returns
    -------
    Ranking

    Examples
    --------
    >>> import pandas as pd
    >>> rank_methods(pd.DataFrame({"a": [0.7, 0.8], "b": [0.9, 0.8]})).mean_ranks
    {'b': 1.25, 'a': 1.75}
    """
    scores = scores.dropna()
    if scores.shape[1] < 2 or scores.empty:
        raise InputError("Ranks need two or more methods, and a dataset on which all have a score.")
    ranks = scores.round(12).rank(axis=1, ascending=not higher_is_better)
    means = ranks.mean().sort_values(kind="stable")
    pairs = list(combinations(means.index, 2))
    adjusted = holm([wilcoxon_p(scores[a], scores[b]) for a, b in pairs])
    pairwise = pd.DataFrame(1.0, index=means.index, columns=means.index)
    for (a, b), p in zip(pairs, adjusted, strict=True):
        pairwise.loc[a, b] = pairwise.loc[b, a] = p
    return Ranking(means.to_dict(), _friedman_p(ranks.to_numpy()), pairwise, len(scores))
