"""How well probabilities rank and fit labelled rows: the one set of measures."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import sigmoid
from sparseauc.core.intervals import Spread, effective_size
from sparseauc.model.calibration import logit

Z_95 = 1.959964
_FEW = 20  # rows of the rarer class, below which DeLong's interval is too narrow
_SHARED_TRAINING = 1.2  # folds train on each other's rows, so their errors go together
_NEWTON_STEPS = 100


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


UNDEFINED = Estimate(np.nan, np.nan, np.nan)


def wilson(share: float, size: float) -> Estimate:
    """Wilson's (1927) interval for a share that was seen among `size` independent rows."""
    pull = Z_95**2 / size
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = np.clip((share + pull / 2 + np.array([-reach, reach])) / (1 + pull), 0, 1)
    return Estimate(float(share), float(min(low, share)), float(max(high, share)))


def _newcombe(auc: float, m: float, n: float) -> tuple[float, float]:
    """Newcombe's (2006) score interval, which needs no variance from the rows."""
    grid = sigmoid(np.linspace(-16, 16, 6401))
    shape = (1 - grid) / (2 - grid) + grid / (1 + grid)
    variance = grid * (1 - grid) * (1 + ((m + n) / 2 - 1) * shape) / (m * n)
    inside = np.append(grid[(grid - auc) ** 2 <= Z_95**2 * variance], auc)
    return float(inside.min()), float(inside.max())


def probability_text(probability: float, digits: int = 3) -> str:
    """Some significant digits, and as many more as tell it from 1, with no exponent."""
    digits = max(digits, 2 + int(-np.log10(max(1 - probability, 1e-15))))
    return np.format_float_positional(probability, digits, fractional=False, trim="-")


class Members(NamedTuple):
    """The single rows behind a `Ranked`. Intervals need them where rows come in groups."""

    places: NDArray[np.intp]  # of each row's score, among the distinct ones
    positive: NDArray[np.bool_]
    weights: NDArray[np.float64]
    groups: NDArray


@dataclass(frozen=True)
class Ranked:
    """Rows summed by their probability, the highest first. `a + b` merges two batches.

    Attributes
    ----------
    scores : ndarray of shape (n,)
    sums : ndarray of shape (5, n)
        The weight of the negatives and of the positives, the squares of those weights, from which
        every interval comes, and the value of the positives.
    members : Members, optional
        The single rows, if they have groups.
    """

    scores: NDArray[np.float64]
    sums: NDArray[np.float64]
    members: Members | None = None

    @classmethod
    def of(
        cls,
        scores: NDArray,
        positive: NDArray | None,
        weights: NDArray | None = None,
        *,
        groups: NDArray | None = None,
        value: NDArray | None = None,
    ) -> Self:
        """Sum some rows by their scores.

        Parameters
        ----------
        scores : ndarray of shape (n_rows,)
            Probabilities. The measures of ranking take any scores that rise with the risk.
        positive : ndarray of bool, optional
            A mask of the positive rows. Without it, no row is positive.
        weights : ndarray, optional
            How many rows of the population each row stands for. They move every estimate, but a
            row is one observation whatever its weight. Rows without weight are left out.
        groups : ndarray, optional
            Rows of one group widen each interval as far as they vary together. Batches that are
            to be merged must name a group alike.
        value : ndarray, optional
            An amount for each row, of which the positives' are summed.

        Returns
        -------
        Ranked
        """
        up = np.zeros(scores.size, bool) if positive is None else np.asarray(positive, bool)
        weights = np.ones(scores.size) if weights is None else np.asarray(weights, np.float64)
        worth = np.zeros(scores.size) if value is None else np.nan_to_num(value)
        if not (kept := weights > 0).all():
            scores, up, weights, worth = scores[kept], up[kept], weights[kept], worth[kept]
            groups = None if groups is None else groups[kept]
        squares = weights**2
        sums = [weights * ~up, weights * up, squares * ~up, squares * up, weights * up * worth]
        if groups is None:
            return cls._summed(scores, sums, None)
        return cls._summed(scores, sums, Members(np.arange(up.size), up, weights, groups))

    @classmethod
    def _summed(cls, scores: NDArray, sums: Iterable[NDArray], members: Members | None) -> Self:
        distinct, places = np.unique(-np.asarray(scores, np.float64), return_inverse=True)
        if members is not None:
            members = members._replace(places=places[members.places])
        totals = np.array([np.bincount(places, part, distinct.size) for part in sums], np.float64)
        return cls(-distinct, totals, members)

    def __add__(self, other: Self) -> Self:
        members = None
        if self.members is not None and other.members is not None:
            later = other.members._replace(places=other.members.places + self.scores.size)
            members = Members(*map(np.concatenate, zip(self.members, later, strict=True)))
        scores = np.r_[self.scores, other.scores]
        return self._summed(scores, np.hstack([self.sums, other.sums]), members)

    @property
    def rows(self) -> NDArray[np.float64]:
        """The weight at each score."""
        return self.sums[0] + self.sums[1]

    @property
    def has_both(self) -> bool:
        """Whether there are positives and negatives, as the measures of ranking need."""
        return bool(self.sums[0].any() and self.sums[1].any())

    def _in_groups(self, spread: Spread, influences: NDArray) -> Spread:
        """Widen a spread for the groups. A unit of weight has `influences[class, score]`."""
        if (members := self.members) is None:
            return spread
        each = influences[members.positive.astype(np.intp), members.places]
        return spread.in_groups(members.weights * each, members.positive, members.groups)

    def _spread(self, influences: NDArray) -> Spread:
        """The spread of an estimate to which a unit of weight adds `influences[class, score]`."""
        independent = Spread(float(np.sqrt(np.sum(self.sums[2:4] * influences**2))))
        return self._in_groups(independent, influences)

    def _class_sizes(self) -> NDArray[np.float64]:
        """The effective numbers of negative and of positive rows."""
        return self.sums[:2].sum(axis=1) ** 2 / self.sums[2:4].sum(axis=1)

    def _row_weights(self) -> NDArray[np.float64]:
        """The typical weight of one row, by class and score."""
        return self.sums[2:4] / np.maximum(self.sums[:2], 1e-300)

    def _variance_size(self, influences: NDArray) -> float:
        """How many equal rows would share the variance as evenly as these rows do."""
        variances = self.sums[2:4] * influences**2
        each = (self._row_weights() * influences) ** 2
        return float(variances.sum() ** 2 / np.sum(variances * each))

    def _group_count(self, cells: NDArray[np.bool_]) -> float:
        """The effective number of groups, or without any of rows, in `cells[class, score]`."""
        size = self.sums[:2][cells].sum() ** 2 / self.sums[2:4][cells].sum()
        if (members := self.members) is None or np.all(members.groups == members.groups[0]):
            return float(size)
        inside = cells[members.positive.astype(np.intp), members.places]
        codes = np.unique(members.groups[inside], return_inverse=True)[1]
        return effective_size(np.bincount(codes, members.weights[inside]))

    def _cells(self, negative: NDArray | bool, positive: NDArray | bool) -> NDArray[np.bool_]:
        """A mask by class and score, from one for each class."""
        cells = np.empty((2, self.scores.size), bool)
        cells[0], cells[1] = negative, positive
        return cells

    def _share(self, part: NDArray[np.bool_], whole: NDArray[np.bool_]) -> Estimate:
        """The weight in the cells `part`, as a share of that in the cells `whole`."""
        inside, outside = self.sums[:2][part].sum(), self.sums[:2][whole & ~part].sum()
        if not (total := inside + outside):
            return UNDEFINED
        share = inside / total
        if not 0 < share < 1:  # the rows show no variance, so each group counts once
            return wilson(share, self._group_count(whole))
        spread = self._spread(whole * (part - share) / total)
        return wilson(share, share * (1 - share) * (Z_95 / spread.reach) ** 2)

    def auc(self, centre: float | None = None) -> Estimate:
        """The AUC, with DeLong's interval on the logit scale.

        `centre` is the AUC as a mean over the folds of a cross-validation, if it is one.

        Where the variance rests on few rows or groups it is misjudged, so the interval then also
        covers Newcombe's, which takes the variance from a model.
        """
        if not self.has_both:
            return UNDEFINED
        totals, sizes = self.sums[:2].sum(axis=1), self._class_sizes()
        down, up = self.sums[:2] / totals[:, None]
        placements = np.array([np.cumsum(up) - up / 2, 1 - np.cumsum(down) + down / 2])
        measured = float(np.clip(up @ placements[1], 0, 1))
        auc, widening = (measured, 1.0) if centre is None else (centre, _SHARED_TRAINING)
        influences = (placements - measured) / totals[:, None]
        variances = np.sum(self.sums[2:4] * influences**2, axis=1)
        independent = Spread.of_classes(variances * sizes / np.maximum(sizes - 1, 1), sizes)
        spread = self._in_groups(independent, influences)
        ends: list[float] = []
        if spread.error > 1e-9 and 1e-9 < auc < 1 - 1e-9 and sizes.min() > 1.5:
            reach = widening * spread.reach / (auc * (1 - auc))
            ends += sigmoid(logit(auc) + np.array([-reach, reach])).tolist()
            sizes = np.maximum(sizes * (independent.error / spread.error) ** 2, 1)
        else:
            classes = self._cells(True, False), self._cells(False, True)
            sizes = np.array([self._group_count(cells) for cells in classes])
        if not ends or min(*sizes, self._variance_size(influences)) < _FEW:
            # The rows that decide may be the heaviest, and may not have been drawn at all.
            sizes = np.minimum(sizes, totals / self._row_weights().max(axis=1))
            ends += _newcombe(auc, *np.maximum(sizes / widening**2, 1))
        return Estimate(auc, min(ends), max(ends))

    def curve(self) -> tuple[NDArray, NDArray]:
        """The weight of the alerts, and of the positives among them, as the threshold falls."""
        return np.cumsum(self.rows), np.cumsum(self.sums[1])

    def ks(self) -> float:
        """The greatest distance between the two classes' distributions of the score."""
        down, up = np.cumsum(self.sums[:2], axis=1)
        return float(np.abs(up / up[-1] - down / down[-1]).max())

    def average_precision(self) -> float:
        """The mean precision at the positives' scores."""
        raised, caught = self.curve()
        return float(self.sums[1] @ (caught / np.maximum(raised, 1e-300)) / caught[-1])

    def brier(self) -> float:
        """The mean squared error of the probabilities."""
        errors = self.sums[0] @ self.scores**2 + self.sums[1] @ (1 - self.scores) ** 2
        return float(errors / self.rows.sum())

    def take(self, chosen: NDArray[np.bool_]) -> Self:
        """The rows of the scores in a mask."""
        members = self.members
        if members is not None:
            kept = chosen[members.places]
            members = members._replace(places=(np.cumsum(chosen) - 1)[members.places])
            members = Members._make(part[kept] for part in members)
        return type(self)(self.scores[chosen], self.sums[:, chosen], members)

    def predicted(self) -> float:
        """The mean probability."""
        return float(self.rows @ self.scores / self.rows.sum())

    def expected_auc(self) -> float:
        """The AUC that these rows would have if their probabilities were right."""
        down, up = self.rows * (1 - self.scores), self.rows * self.scores
        return float(down @ (np.cumsum(up) - up / 2) / (down.sum() * up.sum() + 1e-300))

    def rate(self) -> Estimate:
        """The share of positives."""
        return self._share(self._cells(False, True), self._cells(True, True))

    def _logistic(self, design: NDArray, offset: NDArray | float) -> Estimate:
        """The last coefficient of a logistic regression of the labels, with a sandwich interval."""
        down, up = self.sums[:2] / self.rows.sum()
        coefficients = np.zeros(design.shape[1])

        def loss(trial: NDArray) -> float:
            odds = design @ trial + offset
            return float(down @ np.logaddexp(0, odds) + up @ np.logaddexp(0, -odds))

        for _ in range(_NEWTON_STEPS):
            fitted = sigmoid(design @ coefficients + offset)
            inverse = np.linalg.pinv(design.T * ((down + up) * fitted * (1 - fitted)) @ design)
            step = inverse @ (design.T @ (up - (down + up) * fitted))
            if np.abs(step).max() < 1e-8:
                leverage = design @ inverse[-1] / self.rows.sum()
                reach = self._spread(np.array([-fitted, 1 - fitted]) * leverage).reach
                last = float(coefficients[-1])
                return Estimate(last, last - reach, last + reach)
            before = loss(coefficients) + 1e-14
            while loss(coefficients + step) > before:
                step /= 2
            coefficients += step
        return UNDEFINED

    def _log_odds(self) -> NDArray[np.float64]:
        probabilities = np.clip(self.scores, 1e-15, 1 - 1e-15)
        return np.log(probabilities) - np.log1p(-probabilities)

    def calibration_slope(self) -> Estimate:
        """Cox's (1958) slope of the labels on the log-odds. Below 1, the risks are too extreme.

        It is undefined unless the two classes' scores overlap.
        """
        if not self.has_both:
            return UNDEFINED
        down, up = (self.scores[weights > 0] for weights in self.sums[:2])
        if up[-1] >= down[0] or down[-1] >= up[0]:
            return UNDEFINED
        odds = self._log_odds()
        centred = odds - np.average(odds, weights=self.rows)
        return self._logistic(np.column_stack([np.ones(odds.size), centred]), 0.0)

    def calibration_intercept(self) -> Estimate:
        """What the log-odds lack, with the slope held at 1. Below 0, the risks are too high."""
        if not self.has_both:
            return UNDEFINED
        return self._logistic(np.ones((self.scores.size, 1)), self._log_odds())

    def above(self, cut: float) -> Self:
        """The alerts of a threshold. Their `rate` is its precision."""
        return self.take(self.scores > cut)

    def not_above(self, cut: float) -> Self:
        """The rows that a threshold passes."""
        return self.take(self.scores <= cut)

    def alert_rate(self, cut: float) -> Estimate:
        """The share of the rows that lie above a threshold."""
        alerts = self.scores > cut
        return self._share(self._cells(alerts, alerts), self._cells(True, True))

    def precision(self, cut: float) -> Estimate:
        """The share of positives above a threshold: its positive predictive value."""
        alerts = self.scores > cut
        return self._share(self._cells(False, alerts), self._cells(alerts, alerts))

    def recall(self, cut: float) -> Estimate:
        """The share of the positives that lie above a threshold: its sensitivity."""
        return self._share(self._cells(False, self.scores > cut), self._cells(False, True))

    def specificity(self, cut: float) -> Estimate:
        """The share of the negatives that a threshold passes."""
        return self._share(self._cells(self.scores <= cut, False), self._cells(True, False))

    def negative_predictive_value(self, cut: float) -> Estimate:
        """The share of negatives among the rows that a threshold passes."""
        passed = self.scores <= cut
        return self._share(self._cells(passed, False), self._cells(passed, passed))

    def net_benefit(self, cut: float, risk: float | None = None) -> Estimate:
        """True alerts per row, less the false ones at the odds of `risk` (Vickers and Elkin, 2006).

        `risk` is the probability at which an alert is just worth its cost, by default the `cut`.
        A `cut` of -1 alerts on every row.
        """
        risk = cut if risk is None else risk
        if not 0 <= risk < 1:
            return UNDEFINED
        gains = np.outer([-risk / (1 - risk), 1], self.scores > cut)
        benefit = float(np.sum(self.sums[:2] * gains) / self.rows.sum())
        reach = self._spread((gains - benefit) / self.rows.sum()).reach
        return Estimate(benefit, benefit - reach, benefit + reach)

    def caught(self, budget: float, part: int = 1) -> float:
        """The share of the positives, or of `part` 4 their value, in the top share of the rows."""
        raised, totals = np.cumsum(np.r_[0, self.rows]), np.cumsum(np.r_[0, self.sums[part]])
        return float(np.interp(budget * raised[-1], raised, totals) / (totals[-1] or np.nan))

    def budget_cut(self, budget: float) -> float:
        """The least threshold that alerts on at most that share of the rows."""
        raised = np.cumsum(self.rows)
        return float(
            self.scores[min(np.searchsorted(raised, budget * raised[-1] + 1e-9), raised.size - 1)]
        )

    def deciles(self) -> list[Self]:
        """Tenths of the rows, the highest first. Equal scores stay together."""
        tenth = (np.cumsum(self.rows) - self.rows / 2) * 10 // self.rows.sum()
        return [self.take(tenth == decile) for decile in np.unique(tenth)]

    def summary(self, auc: float | None = None) -> dict[str, float]:
        """What a model keeps of its held-out rows, and monitoring compares."""
        ranking = self.auc(auc)
        names = "auc auc_low auc_high predicted observed observed_low observed_high".split()  # noqa: SIM905
        return dict(zip(names, (*ranking, self.predicted(), *self.rate()), strict=True))
