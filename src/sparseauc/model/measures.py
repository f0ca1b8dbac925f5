"""How well probabilities rank and fit labelled rows: the one set of measures."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import sigmoid
from sparseauc.core.intervals import influence, standard_error
from sparseauc.model.calibration import logit

Z_95 = 1.959964
_FEW = 20  # rows of the rarer class, below which DeLong's interval is too narrow


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float

    def text(self, form: str = ".3f", words: str = "") -> str:
        """Such as "0.812 (0.790 to 0.833)"."""
        if np.isnan(self.value):
            return "undefined"
        return f"{self.value:{form}} ({words}{self.low:{form}} to {self.high:{form}})"


def share(part: float, total: float, squares: float) -> Estimate:
    """Wilson's interval, at the effective size that the `squares` of the weights give."""
    if total <= 0:
        return Estimate(np.nan, np.nan, np.nan)
    p, pull = min(part / total, 1.0), Z_95**2 * squares / total**2
    reach = np.sqrt(pull * p * (1 - p) + pull**2 / 4)
    low, high = np.clip((p + pull / 2 + np.array([-reach, reach])) / (1 + pull), 0, 1)
    return Estimate(float(p), float(low), float(high))


def _newcombe(auc: float, m: float, n: float) -> tuple[float, float]:
    """Newcombe's (2006) score interval, which needs no variance from the rows."""
    grid = sigmoid(np.linspace(-16, 16, 6401))
    shape = (1 - grid) / (2 - grid) + grid / (1 + grid)
    variance = grid * (1 - grid) * (1 + ((m + n) / 2 - 1) * shape) / (m * n)
    inside = np.append(grid[(grid - auc) ** 2 <= Z_95**2 * variance], auc)
    return float(inside.min()), float(inside.max())


def probability_text(probability: float) -> str:
    """Three significant digits, and as many more as tell it from 1."""
    return f"{probability:.{max(3, 2 + int(-np.log10(max(1 - probability, 1e-15))))}g}"


@dataclass(frozen=True)
class Ranked:
    """Rows summed by their probability, the highest first. `a + b` merges them.

    Attributes
    ----------
    scores : ndarray of shape (n,)
    sums : ndarray of shape (5, n)
        The weight of the negatives and of the positives, the squares of those weights, from which
        every interval comes, and the value of the positives.
    """

    scores: NDArray[np.float64]
    sums: NDArray[np.float64]

    @classmethod
    def of(
        cls,
        scores: NDArray,
        positive: NDArray | None,
        weights: NDArray | None = None,
        *,
        counts: bool = False,
        groups: NDArray | None = None,
        value: NDArray | None = None,
    ) -> Self:
        """Without labels, no row is positive.

        A row is one observation whatever its weight, unless the weights are `counts`. Rows of one
        of the `groups` widen the intervals as far as they vary together (Obuchowski, 1997).
        """
        up = np.zeros(scores.size, bool) if positive is None else np.asarray(positive, bool)
        weights = np.ones(scores.size) if weights is None else weights
        squares = weights if counts else weights**2
        if groups is not None and 1 < up.sum() < up.size - 1:
            errors = influence(up, scores)
            ratio = standard_error(errors, groups) / (standard_error(errors) or np.inf)
            squares = squares * (ratio**2 if ratio > 0 else up.size / np.unique(groups).size)
        worth = 0 if value is None else np.nan_to_num(value)
        sums = [weights * ~up, weights * up, squares * ~up, squares * up, weights * up * worth]
        return cls._summed(scores, sums)

    @classmethod
    def _summed(cls, scores: NDArray, sums: Iterable[NDArray]) -> Self:
        distinct, places = np.unique(-scores, return_inverse=True)
        return cls(-distinct, np.array([np.bincount(places, own, distinct.size) for own in sums]))

    def __add__(self, other: Self) -> Self:
        return self._summed(np.r_[self.scores, other.scores], np.hstack([self.sums, other.sums]))

    @property
    def rows(self) -> NDArray[np.float64]:
        """The weight at each score."""
        return self.sums[0] + self.sums[1]

    @property
    def has_both(self) -> bool:
        """Whether there are positives and negatives, as the measures of ranking need."""
        return bool(self.sums[0].any() and self.sums[1].any())

    def auc(self, centre: float | None = None) -> Estimate:
        """With DeLong's interval on the logit scale, about any `centre` measured otherwise."""
        totals = self.sums[:2].sum(axis=1)
        down, up = self.sums[:2] / totals[:, None]
        beaten, beating = 1 - np.cumsum(down) + down / 2, np.cumsum(up) - up / 2
        own = float(np.clip(up @ beaten, 0, 1))
        auc, sizes = own if centre is None else centre, totals**2 / self.sums[2:4].sum(axis=1)
        spreads = self.sums[2] @ (beating - own) ** 2, self.sums[3] @ (beaten - own) ** 2
        error = np.sqrt(np.sum(spreads / totals**2 * sizes / np.maximum(sizes - 1, 1e-9)))
        is_measured = error > 1e-9 and 1e-9 < auc < 1 - 1e-9
        ends = [] if is_measured and sizes.min() >= _FEW else list(_newcombe(auc, *sizes))
        if is_measured and sizes.min() > 1.5:
            reach = Z_95 * error / (auc * (1 - auc))
            ends += sigmoid(logit(auc) + np.array([-reach, reach])).tolist()
        return Estimate(auc, min(ends), max(ends))

    def curve(self) -> tuple[NDArray, NDArray]:
        """The weight of the alerts, and of the positives among them, as the threshold falls."""
        return np.cumsum(self.rows), np.cumsum(self.sums[1])

    def ks(self) -> float:
        """The greatest gap between the two classes' distributions of the score."""
        down, up = np.cumsum(self.sums[:2], axis=1)
        return float(np.abs(up / up[-1] - down / down[-1]).max())

    def average_precision(self) -> float:
        """The mean precision at the positives' scores."""
        raised, found = self.curve()
        return float(self.sums[1] @ (found / np.maximum(raised, 1e-300)) / found[-1])

    def brier(self) -> float:
        """The mean squared error of the probabilities."""
        errors = self.sums[0] @ self.scores**2 + self.sums[1] @ (1 - self.scores) ** 2
        return float(errors / self.rows.sum())

    def take(self, chosen: NDArray | slice) -> Self:
        """The rows of some of the scores."""
        return type(self)(self.scores[chosen], self.sums[:, chosen])

    def predicted(self) -> float:
        """The mean probability."""
        return float(self.rows @ self.scores / self.rows.sum())

    def expected_auc(self) -> float:
        """The AUC that these rows would have if their probabilities were right."""
        down, up = self.rows * (1 - self.scores), self.rows * self.scores
        return float(down @ (np.cumsum(up) - up / 2) / (down.sum() * up.sum() + 1e-300))

    def rate(self) -> Estimate:
        """The share of positives."""
        down, up, down_squares, up_squares, _ = self.sums.sum(axis=1)
        if not (down and up):
            return share(up, down + up, down_squares + up_squares)
        # Where only negatives were sampled, the positives' weights set the error.
        return share(up, down + up, (down / up * up_squares + up / down * down_squares))

    def above(self, cut: float) -> Self:
        """The alerts of a threshold. Their `rate` is its precision."""
        return self.take(self.scores > cut)

    def recall(self, cut: float) -> Estimate:
        """The share of the positives that lie above a threshold."""
        return share(self.above(cut).sums[1].sum(), self.sums[1].sum(), self.sums[3].sum())

    def caught(self, budget: float, part: int = 1) -> float:
        """The share of the positives, or of `part` 4 their value, in the top share of the rows."""
        raised, found = np.cumsum(np.r_[0, self.rows]), np.cumsum(np.r_[0, self.sums[part]])
        return float(np.interp(budget * raised[-1], raised, found) / (found[-1] or np.nan))

    def budget_cut(self, budget: float) -> float:
        """The least threshold that alerts on at most that share of the rows."""
        raised = np.cumsum(self.rows)
        return float(
            self.scores[min(np.searchsorted(raised, budget * raised[-1] + 1e-9), raised.size - 1)]
        )

    def deciles(self) -> list[Self]:
        """Tenths of the rows, the highest first. Equal scores stay together."""
        tenth = (np.cumsum(self.rows) - self.rows / 2) * 10 // self.rows.sum()
        return [self.take(tenth == own) for own in np.unique(tenth)]

    def summary(self, auc: float | None = None) -> dict[str, float]:
        """What a model keeps of its held-out rows, and monitoring compares."""
        ranking = self.auc(auc) if self.has_both else (np.nan,) * 3
        names = "auc auc_low auc_high predicted observed observed_low observed_high".split()  # noqa: SIM905
        return dict(zip(names, (*ranking, self.predicted(), *self.rate()), strict=True))
