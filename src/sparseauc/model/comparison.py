"""Two rankings of the same rows, side by side: a champion and its challenger."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import InputError
from sparseauc.core.intervals import gap_interval
from sparseauc.model.measures import Estimate, Ranked

_OPPOSED = -0.2  # the correlation of two rankings, below which one may run backwards


class Swapped(NamedTuple):
    """The weight of some rows, and of the positives among them."""

    rows: float
    positives: float


def auc_difference(
    positive: NDArray[np.bool_],
    scores: NDArray,
    other: NDArray,
    weights: NDArray | None = None,
    groups: NDArray | None = None,
) -> Estimate:
    """The AUC of `scores` less that of `other`, with DeLong's paired 95% interval.

    Parameters
    ----------
    positive : ndarray of bool, of shape (n_rows,)
    scores, other : ndarray of shape (n_rows,)
        Both rise with the risk.
    weights, groups : ndarray, optional
        As in `Ranked.of`.

    Returns
    -------
    Estimate
    """
    ours, rival = Ranked.of(scores, positive, weights), Ranked.of(other, positive, weights)
    if not ours.has_both:
        raise InputError("a comparison needs rows of both classes; the labels hold one.")
    difference = ours.auc().value - rival.auc().value
    return Estimate(difference, *gap_interval(positive, scores, other, groups, weights))


def _alerted(scores: NDArray, weights: NDArray, budget: float) -> NDArray[np.float64]:
    """Each row's chance of an alert, if ties at the end of the budget are drawn by lot."""
    places = np.unique(-scores, return_inverse=True)[1]
    tied = np.bincount(places, weights)
    room = budget * tied.sum() - (np.cumsum(tied) - tied)
    chances = np.divide(room, tied, out=np.zeros(tied.size), where=tied > 0)
    return np.clip(chances, 0, 1).round(9)[places]


def _runs_backwards(
    positive: NDArray | None, scores: NDArray, other: NDArray, weights: NDArray | None
) -> bool:
    """Whether `other` falls as the risk rises, as a credit score does."""
    if (ranked := Ranked.of(other, positive, weights)).has_both:
        return ranked.auc().high < 0.5
    ranks = [_mean_ranks(values) for values in (scores, other)]
    return bool(
        ranks[0] @ ranks[1] < _OPPOSED * np.linalg.norm(ranks[0]) * np.linalg.norm(ranks[1])
    )


def _mean_ranks(values: NDArray) -> NDArray[np.float64]:
    """Ranks about zero, with equal values at their mean rank."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2 - values.size / 2)[places]


@dataclass(frozen=True)
class Comparison:
    """How one ranking differs from another, on the same rows and at the same budget of alerts.

    Attributes
    ----------
    own, other : Ranked
        The rows by each ranking. Without labels, no row is positive.
    difference : Estimate, optional
        The `auc_difference`, if the rows hold both classes.
    budget : float
        The share of the rows on which each ranking alerts.
    both, swapped_in, swapped_out : Swapped
        The alerts of both, of this ranking alone, and of the other alone.
    unscored : int
        The number of rows that were left out, since the other has no score for them.
    is_reversed : bool
        Whether the other's scores ran backwards, and were turned round.
    """

    own: Ranked
    other: Ranked
    difference: Estimate | None
    budget: float
    both: Swapped
    swapped_in: Swapped
    swapped_out: Swapped
    unscored: int = 0
    is_reversed: bool = False

    @classmethod
    def of(
        cls,
        positive: NDArray[np.bool_] | None,
        scores: NDArray,
        other: NDArray,
        budget: float,
        weights: NDArray | None = None,
        groups: NDArray | None = None,
    ) -> Self:
        """Compare two vectors of scores.

        Parameters
        ----------
        positive : ndarray of bool, or None
            Without labels, only the swapped rows are counted.
        scores, other : ndarray of shape (n_rows,)
            The first rise with the risk. The other may have missing values, and is turned round
            if it ranks the labels worse than chance or, without labels, opposes `scores`.
        budget : float
            The share of the rows to alert on. Rows that tie at its end count in part.
        weights, groups : ndarray, optional
            As in `Ranked.of`.

        Returns
        -------
        Comparison
        """
        if not (scored := ~np.isnan(other)).any():
            raise InputError("the other model has no score for any of these rows.")
        scores, other = scores[scored], other[scored]
        positive, weights, groups = (
            None if part is None else part[scored] for part in (positive, weights, groups)
        )
        if is_reversed := _runs_backwards(positive, scores, other, weights):
            other = -other
        this_model, rival = (
            Ranked.of(s, positive, weights, groups=groups) for s in (scores, other)
        )
        difference = None
        if positive is not None and this_model.has_both:
            difference = auc_difference(positive, scores, other, weights, groups)
        each = np.ones(scores.size) if weights is None else weights
        positive_weights = np.zeros(scores.size) if positive is None else each * positive
        ours, theirs = _alerted(scores, each, budget), _alerted(other, each, budget)
        shared = np.minimum(ours, theirs)
        both, swapped_in, swapped_out = (
            Swapped(float(each @ chances), float(positive_weights @ chances))
            for chances in (shared, ours - shared, theirs - shared)
        )
        unscored = int(np.count_nonzero(~scored))
        return cls(
            this_model,
            rival,
            difference,
            budget,
            both,
            swapped_in,
            swapped_out,
            unscored,
            is_reversed,
        )
