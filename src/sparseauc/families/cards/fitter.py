"""Fit a card to what the additive model, its teacher, has learned of the rows.

The teacher's probabilities are far less noisy than the labels. Both classes weigh the same, as
they do in an AUC.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import dense, sigmoid
from sparseauc.core.errors import InputError
from sparseauc.core.threads import single_threaded_blas
from sparseauc.families.cards.candidates import options
from sparseauc.families.cards.features import MISSING, Card, Rule, axis_of
from sparseauc.families.cards.missing import with_usual_missing
from sparseauc.families.cards.points import whole_points
from sparseauc.families.cards.selection import Selection
from sparseauc.families.tables.features import Tables
from sparseauc.families.tables.fitter import TableFitter
from sparseauc.families.tables.rows import Rows
from sparseauc.fitting.base import Fitted, Fitter
from sparseauc.fitting.models import Judged, may_overfit
from sparseauc.fitting.sample import Fold, Sample
from sparseauc.fitting.search import Candidate, Choices, Trials, size_grid
from sparseauc.fitting.settings import Settings
from sparseauc.fitting.training import Training
from sparseauc.model.calibration import Calibration
from sparseauc.model.importances import some_rows
from sparseauc.model.ranker import Ranker

_COLUMNS = 16  # the teacher's most telling ones, or one for each rule if there are more
_LABELS_SHARE = 0.15  # in the targets: the teacher smooths a sharp step
_MANY_LEVELS, _RARE_LEVEL = 50, 50  # levels of a column, and occurrences of one
_SPREAD_ROWS = 3000


def totals_of(card: Card, scores: NDArray, positive: NDArray, weights: NDArray | None) -> NDArray:
    """Each total among some rows, with its rows and positives."""
    totals, places = np.unique(card.direction * scores + (card.base or 0), return_inverse=True)
    weights = np.ones(scores.size) if weights is None else weights
    return np.c_[totals, np.bincount(places, weights), np.bincount(places, weights * positive)]


def counted(ranker: Ranker, sample: Sample) -> Ranker:
    """A card's ranker with the counts of its bins and its totals in `sample`."""
    assert isinstance(card := ranker.features, Card)
    weights, (positive,) = sample.row_weights * sample.columns.weight_unit, sample.targets
    counts: list[list[NDArray]] = []
    for (axis,), *_ in card.lookups:
        bins = axis.bins(dense(sample.X[:, [axis.column]])[:, 0])
        counts.append(
            [np.bincount(bins, amounts, axis.size) for amounts in (weights, weights * positive)]
        )
    totals = totals_of(card, ranker.scores(sample.X), positive, weights)
    return replace(ranker, features=replace(card, counts=np.hstack(counts).T.copy(), totals=totals))


def _in_order(rules: Sequence[Rule]) -> list[Rule]:
    """The weightiest input first, and each one's rules from low to high."""
    card = Card(list(rules))
    spans = {table.axes[0].column: np.ptp(table.values) for table in card.lookups}

    def place(rule: Rule) -> tuple:
        cut = next(end for end in (rule.low, rule.high, np.inf) if end is not None)
        return -spans[rule.column], rule.column, rule.kind == MISSING, cut, rule.points

    return sorted(rules, key=place)


def _of_rare_levels(rows: Rows) -> NDArray[np.bool_]:
    """A mask of the rows that hold one of many rare levels.

    Their labels must stay out of the targets, or a rule would list the levels that chance gave a
    positive row.
    """
    is_rare = np.zeros(rows.positive.size, bool)
    for j in np.flatnonzero(rows.is_category).tolist():
        values = rows.column(j)
        codes = np.where(values >= 0, values + 1, 0).astype(np.intp)
        if (size := codes.max() + 1) > _MANY_LEVELS:
            is_rare |= rows.occurrences(codes, size)[0][codes] < _RARE_LEVEL
    return is_rare


class Lesson:
    """One training set, and what its teacher says of it."""

    def __init__(self, settings: Settings, sample: Sample) -> None:
        fitter = TableFitter(settings, sample, 0)
        self.sample, self.rows, self.teacher = sample, fitter.rows, fitter.ranker(fitter.fit(None))
        p, rate = sigmoid(self.teacher.log_odds(sample.X)), self.teacher.calibration.prevalence
        p += _LABELS_SHARE * ~_of_rare_levels(self.rows) * (self.rows.positive - p)
        balanced = p / rate + (1 - p) / (1 - rate)
        self.targets, self.weights = p / rate / balanced, sample.row_weights * balanced
        self.column = cache(self.rows.column)

    def selection(self, k: int, least_share: float) -> Selection | None:
        """The choice among the rules on the most telling columns, if any column varies."""
        assert isinstance(tables := self.teacher.features, Tables)
        asked, schema = self.rows.constraints, self.sample.columns
        some = some_rows(self.targets.size, _SPREAD_ROWS)
        shares = self.weights[some] / self.weights[some].sum()
        effects = tables.transform(self.sample.X[some])
        spreads = np.zeros(schema.n_columns)
        singles = {}
        for t, spread in enumerate(shares @ (effects - shares @ effects) ** 2):
            read = [axis.column for axis in tables.lookup(t).axes]
            spreads[read] += spread / len(read)
            singles[tuple(read)] = tables.lookup(t)
        required = np.flatnonzero(asked.required).tolist()
        spreads[~asked.affordable(required)] = -1
        columns = set(required)
        for merits in (spreads, spreads / (asked.costs + 1e-12)):
            best = np.argsort(-merits.astype(np.float32), kind="stable")[: max(_COLUMNS, k)]
            columns.update(best[spreads[best] >= 0].tolist())
        by_column = {
            j: options(self.rows, schema, j, singles.get((j,)), least_share)
            for j in sorted(columns)
        }
        if unusable := [schema.input_names()[j] for j in required if not by_column[j].rules]:
            raise InputError(f"`required`: no rule can divide the rows by column {unusable[0]!r}.")
        if not (usable := [candidates for candidates in by_column.values() if candidates.rules]):
            return None
        return Selection(usable, self.targets, self.weights, asked, least_share)

    def with_points(self, rules: Sequence[Rule], signs: NDArray, most: int) -> list[Rule]:
        """The rules with the points that fit best. Each required column keeps some."""
        axes = [axis_of([rule]) for rule in rules]
        holds = [r.mask(a)[a.bins(self.column(r.column))] for r, a in zip(rules, axes, strict=True)]
        points = whole_points(np.column_stack(holds), self.targets, self.weights, signs, most)
        owners = np.array([rule.column for rule in rules])
        for at in np.flatnonzero(self.rows.constraints.required[owners]):
            if not points[owners == owners[at]].any():
                lean = np.cov(holds[at], self.targets, aweights=self.weights)[0, 1]
                points[at] = signs[at] or (1 if lean > 0 else -1)
        return [
            replace(rule, points=value) for rule, value in zip(rules, points.tolist(), strict=True)
        ]

    def ranker(self, rules: Sequence[Rule]) -> Ranker:
        """A ranker for rules whose points rise with the risk, calibrated on these rows."""
        ranker = Ranker(card := Card(list(rules)), np.ones(card.size))
        totals, rows, positives = totals_of(
            card, ranker.scores(self.sample.X), self.rows.positive, self.sample.weights
        ).T
        weights = np.r_[positives, np.maximum(rows - positives, 0)]
        scores, positive = np.tile(totals, 2), np.arange(weights.size) < totals.size
        kept = weights > 1e-9 * rows.max()
        calibration = Calibration.platt(scores[kept], positive[kept], weights[kept])
        return replace(ranker, calibration=calibration)


@dataclass(frozen=True)
class CardFitter(Fitter):
    """Cards of at most `settings.k` rules."""

    max_points: int
    min_share: float

    coded = calibrates = orders = True
    freedom = 4.0

    def _cards(self, settings: Settings, sample: Sample, sizes: list[int]) -> list[Ranker]:
        lesson, cards = Lesson(settings, sample), []
        with single_threaded_blas():
            selection = lesson.selection(sizes[-1], self.min_share)
            path = list(selection.path(sizes[-1])) if selection else []
            for size in sizes:
                rules = [Rule(0, bool(lesson.rows.is_category[0]), MISSING, [])]
                if selection and (chosen := path[size - 1]):
                    rules = [selection.rules[at] for at in chosen]
                    rules = lesson.with_points(rules, selection.signs[chosen], self.max_points)
                    rules = with_usual_missing(rules, lesson.column, sample.row_weights)
                cards.append(lesson.ranker(_in_order([r for r in rules if r.points] or rules[:1])))
        return cards

    def fit(self, settings: Settings, sample: Sample) -> list[Ranker]:
        assert settings.k is not None
        return self._cards(settings, sample, [settings.k])

    def search(
        self, settings: Settings, sample: Sample, folds: list[Fold], choices: Choices
    ) -> Trials:
        assert settings.k is not None
        least = sample.constraints.required.sum() if sample.constraints else 0
        sizes = [size for size in size_grid(settings.k, 3) if size >= least]
        trials = Trials(len(folds), 1)
        for fold, (train, valid) in enumerate(folds):
            for size, card in zip(sizes, self._cards(settings, train, sizes), strict=True):
                trials.record(Candidate(size, None, None), fold, 0, card.log_odds(valid.X), valid)
        return trials

    def validated(
        self, settings: Settings, training: Training, cv: Any
    ) -> tuple[Ranker, dict[str, float] | None, dict[str, NDArray] | None]:
        """The card, its `Model.held_out`, and its validation AUC by the number of rules.

        The last two are None if the rows are too few to validate on.
        """
        sample = training.sample
        (ranker,) = self.fit(settings, sample)
        if not training.can_validate and cv is None:
            return ranker, None, None
        folds = training.folds(cv, settings.seed)
        trials = self.search(settings, sample, folds, Choices())
        judged = Judged.of(trials, Candidate(settings.k, None, None), 0, folds)
        if sample.groups is not None or may_overfit(self, Fitted(ranker), sample, 0):
            ranker = judged.applied(ranker, sample, 0)
        curve = {
            "rules": np.array([point.k for point in trials.aucs]),
            "auc": np.array(list(map(trials.mean, trials.aucs))),
            "standard_error": np.array([trials.delong_error(folds, p) for p in trials.aucs]),
        }
        return ranker, judged.summary, curve

    def refit(self, settings: Settings, sample: Sample, rules: Sequence[Rule]) -> Ranker:
        """The same rules with new points."""
        lesson = Lesson(settings, sample)
        if lesson.rows.constraints.signs.any():
            raise InputError("`refit` cannot promise `monotonic_cst`. Call `fit`, or unset it.")
        with single_threaded_blas():
            return lesson.ranker(lesson.with_points(rules, np.zeros(len(rules)), self.max_points))
