"""Measure a model's `Profile` on its training rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix, Table, dense, is_sparse
from sparseauc.core.intervals import influence
from sparseauc.data.frames import column_at, distinct_values
from sparseauc.model import chance
from sparseauc.model.flattery import flattery
from sparseauc.model.importances import Shares, importances, some_rows
from sparseauc.model.levels import MAX_CODES, MAX_LEVELS, UNSEEN
from sparseauc.model.magnitudes import TrainingMagnitudes
from sparseauc.model.model import Coded, Model
from sparseauc.model.profile import MOST_INPUTS, SCORE_QUANTILES, Profile, padded
from sparseauc.model.profile_bins import (
    Bins,
    category_bins,
    number_bins,
    quantile_places,
    score_bins,
    usages,
)
from sparseauc.model.profile_values import Held, held_values
from sparseauc.model.schema import is_frame, take_rows

_COUNTED_ROWS = 6000
_EXPLAINED_ROWS = 2048
_MANY_LEVELS = 20
# Scores that are off by some PSI count as a sample so small that chance would give half of it. In
# ten bins, chance gives 9 over the number of rows.
_PSI_OF_ONE_ROW = 18


def with_profile(
    model: Model,
    table: Table,
    targets: Sequence[NDArray[np.bool_]],
    weights: NDArray | None = None,
    groups: NDArray | None = None,
    observed: NDArray | None = None,
    coded: NDArray | None = None,
) -> Model:
    """The model with the distributions of its training rows, which monitoring compares with.

    Parameters
    ----------
    model : Model
    table : data frame, array or CSR matrix of shape (n_rows, n_columns)
        The rows as they were given.
    targets : sequence of ndarray of shape (n_rows,)
        A mask of the positive rows for each ranker.
    weights : ndarray of shape (n_rows,), optional
        How many rows of the population each row stands for.
    groups : ndarray of shape (n_rows,), optional
        The same value for rows that are not independent, such as a person's or the copies of one.
    observed : ndarray of shape (n_rows,), optional
        The number of separately observed rows that each holds: more than 1 in a table of counts,
        and less for a copy. It is not needed beside `groups`.
    coded : ndarray of shape (n_rows, n_columns), optional
        The `Schema.values` of a data frame, if they are known already.

    Returns
    -------
    Model
    """
    weights = np.ones(table.shape[0]) if weights is None else np.asarray(weights, np.float64)
    if observed is None or groups is not None:
        observed = np.ones(weights.size)
    if not weights.all():
        kept = np.flatnonzero(weights)
        table, weights, targets = take_rows(table, kept), weights[kept], [t[kept] for t in targets]
        groups = None if groups is None else np.asarray(groups)[kept]
        observed, coded = observed[kept], None
    weights = weights / weights.max()
    groups = _sampled_groups(groups)
    inputs = np.sort(np.argsort(-importances(model)[model.inputs], kind="stable")[:MOST_INPUTS])
    rows = some_rows(weights.size, _COUNTED_ROWS)
    values = _values(model, table, rows) if coded is None else coded.T[np.ix_(model.inputs, rows)].T
    # New rows bring levels that training lacked, so its own rarest levels stand in for those.
    schema = model.narrowed.schema
    for j in map(int, schema.levels):
        if groups is None and len(schema.levels[str(j)]) <= _MANY_LEVELS:
            continue
        if coded is not None:
            codes = coded[:, model.inputs[j]]
        else:
            codes = values[:, j] if rows.size == weights.size else _codes(model, table, j)
        values[_would_be_unknown(codes, observed, groups)[rows], j] = UNSEEN
    counted = observed if rows.size == weights.size else np.minimum(observed[rows], 1)
    counter = _Counter(weights[rows], counted, None if groups is None else groups[rows])
    usage, unseen, magnitudes = (
        usages(model),
        np.zeros(inputs.size),
        TrainingMagnitudes(inputs.size),
    )
    columns = counter.columns(values if inputs.size == values.shape[1] else values[:, inputs])
    for at, (j, (held, grouped)) in enumerate(zip(inputs.tolist(), columns, strict=True)):
        distinct, shares, _ = held
        if str(j) in schema.levels:
            counter.add(category_bins(j, usage[j], distinct, shares), held, grouped)
            unseen[at] = shares[distinct == UNSEEN].sum()
        else:
            counter.add(number_bins(schema, j, usage[j], distinct, shares), held, grouped)
            magnitudes.add(at, held, usage[j].specials)
    scores, quantiles = model.scores(Coded(values)), []
    for held, grouped in counter.columns(scores.astype(np.float64, copy=False)):
        counter.add(score_bins(held.distinct, held.shares), held, grouped)
        quantiles.append(_score_quantiles(held.distinct, held.shares))
    counts, likeness = counter.finished()
    if model.held_out:
        error = flattery(scores[:, 0], targets[0][rows], counter.weights, model.held_out["auc"])
        counts[-1] /= 1 + counts[-1].sum() * error / _PSI_OF_ONE_ROW
    width = counts.shape[1]
    labels = [
        _label_facts(positive, weights, observed, groups, rows, column)
        for positive, column in zip(targets, scores.T, strict=True)
    ]
    profile = Profile(
        inputs,
        padded([bins.axis.cuts for bins in counter.bins], width - 2, np.inf, np.float64),
        counts,
        np.hstack(
            [
                _mean_shares(model, values, counter.weights)[:, inputs],
                np.average(scores, 0, counter.weights)[:, None],
            ]
        ),
        joined=padded([bins.joined for bins in counter.bins], width, 0, np.int16),
        unseen=unseen,
        magnitudes=magnitudes.finished(),
        quantiles=np.array(quantiles),
        labels=np.array(labels),
        likeness=likeness,
        group_size=1.0 if groups is None else chance.group_size(groups),
        has_counts=bool(observed.max() > 1.5),
    )
    return replace(model, profile=profile)


def _sampled_groups(groups: NDArray | None) -> NDArray[np.intp] | None:
    """Codes from zero, if the groups are many enough to be a sample and some have several rows."""
    if groups is None:
        return None
    distinct, codes = np.unique(np.asarray(groups), return_inverse=True)
    return codes if chance.FEWEST_GROUPS <= distinct.size < codes.size else None


def _values(model: Model, table: Table, rows: NDArray[np.intp]) -> Matrix:
    """What `Model.read` would give of some rows, which it would also compare with a profile."""
    schema, inputs, is_all = model.narrowed.schema, model.inputs, rows.size == table.shape[0]
    if is_frame(table):
        return schema.values(table if is_all else take_rows(table, rows), inputs.tolist())
    if inputs.size == table.shape[1]:
        values = table if is_all else table[rows]
    elif is_sparse(table):
        values = table[:, inputs] if is_all else table[:, inputs][rows]
    else:
        values = table[np.ix_(rows, inputs)]
    return values if is_sparse(values) else schema.array_values(values)


def _codes(model: Model, table: Table, j: int) -> NDArray[np.float64]:
    places, distinct = distinct_values(column_at(table, int(model.inputs[j])))
    return model.narrowed.schema.codes(j, distinct, {})[places]


class _Counter:
    """Counts the columns of some weighted and grouped rows, as `Profile.counts` holds them."""

    def __init__(self, weights: NDArray, observed: NDArray, groups: NDArray | None) -> None:
        self.weights = weights
        self.grouped = None if groups is None else chance.Grouped(groups, weights)
        is_even = np.ptp(weights) == np.ptp(observed) == 0
        self.amounts = None if is_even else np.array([weights, weights**2 / observed])
        self.n_even = float(weights.size * observed[0])
        self.bins: list[Bins] = []
        self._sums: list[NDArray] = []
        self._squares: list[NDArray] = []
        self._finer: list[list[NDArray]] = []  # what `Grouped.bin_likeness` takes

    def columns(self, X: Matrix) -> Iterator[tuple[Held, NDArray]]:
        """The values of each column, and its cells in the rows that share a group."""
        grouped = np.zeros((0, X.shape[1])) if self.grouped is None else dense(X[self.grouped.rows])
        return zip(held_values(X, self.amounts), grouped.T, strict=True)

    def add(self, bins: Bins, held: Held, grouped: NDArray) -> None:
        """Count a column of `columns` in its `bins`."""
        axis, places = bins.axis, np.empty(held.distinct.size + 1, np.intp)
        places[:-1] = (axis.bins if axis.is_category else axis.cuts.searchsorted)(held.distinct)
        places[-1] = axis.size - 1
        self.bins.append(bins)
        self._sums.append(np.bincount(places, held.sums[0]))
        if self.amounts is not None:
            self._squares.append(np.bincount(places, held.sums[1]))
        if self.grouped is None:
            return
        if axis.is_category:  # rare levels share a bin, but may each belong to one group
            is_rare = places[:-1] == axis.cuts.size
            places[:-1][is_rare] = axis.size + held.distinct[is_rare].astype(np.intp) % 4
            of_grouped = places[held.distinct.searchsorted(grouped)]  # NaN sorts last
        else:
            of_grouped = axis.cuts.searchsorted(grouped) + np.isnan(grouped)
        sums = [np.bincount(places, amounts) for amounts in held.sums]
        if self.amounts is None:
            sums = [sums[0] * self.weights[0], sums[0] * self.weights[0] ** 2]
        self._finer.append([*sums, *self.grouped.pairs(of_grouped, sums[0].size)])

    def finished(self) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
        """The profile's `counts` and `likeness`."""
        sums, likeness = _stacked(self._sums), np.ones(len(self.bins))
        if self.amounts is None:
            n_rows = np.full(len(sums), self.n_even)
        else:
            n_rows = chance.effective_rows_of_each(sums, _stacked(self._squares))
        if self.grouped is not None:
            likeness = self.grouped.bin_likeness(*map(_stacked, zip(*self._finer, strict=True)))
            n_rows /= [chance.design_effect(one, self.grouped.size) for one in likeness.tolist()]
        counts = n_rows[:, None] * sums / sums.sum(axis=1, keepdims=True)
        return counts.astype(np.float32), likeness


def _stacked(rows: Sequence[NDArray]) -> NDArray[np.float64]:
    return padded(rows, max(map(len, rows)), 0, np.float64)


def _would_be_unknown(
    codes: NDArray, observed: NDArray, groups: NDArray[np.intp] | None
) -> NDArray[np.bool_]:
    """A mask of the rows whose level the model would not know, had it not seen their group."""
    is_present = ~np.isnan(codes)
    levels = np.where(is_present, codes + 1, 0).astype(np.intp)  # 0 is unknown or missing
    counts = np.bincount(levels)
    in_group = np.ones(levels.size, np.intp)
    if groups is not None:
        pairs = groups * counts.size + levels
        _, places, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
        in_group = sizes[places]
    # The rows that a level needs to be sure of being kept. At the limit on levels, ties may lose.
    needed = 2 if counts.size > _MANY_LEVELS + 1 else 1
    if counts.size - 1 in (MAX_LEVELS, MAX_CODES):
        needed = counts[1:].min() + 1
    is_rare = (counts[levels] - in_group < needed) & (observed <= needed)
    return is_present & ((levels == 0) | is_rare)


def _score_quantiles(distinct: NDArray, shares: NDArray) -> NDArray[np.float64]:
    """A row of `Profile.quantiles`. Few scores, as a card has, are all there."""
    if distinct.size <= SCORE_QUANTILES.size:
        places = np.arange(SCORE_QUANTILES.size).clip(max=distinct.size - 1)
    else:
        places = quantile_places(shares, SCORE_QUANTILES)
    above = np.maximum(1 - np.cumsum(shares), 0)
    return np.array([distinct[places], above[places], shares[places]])


def _label_facts(
    positive: NDArray[np.bool_],
    weights: NDArray,
    observed: NDArray,
    groups: NDArray[np.intp] | None,
    rows: NDArray[np.intp],
    scores: NDArray,
) -> list[float]:
    """A row of `Profile.labels`. Only some `rows` have `scores`."""
    rate = float(weights @ positive / weights.sum())
    errors = weights * (positive - rate) / weights.sum()
    n_rows = (
        rate * (1 - rate) / np.sum(errors**2 / observed) if 0 < rate < 1 else float(weights.size)
    )
    if groups is None:
        return [rate, n_rows, 1.0, 1.0]
    of_labels = of_ranking = chance.likeness(errors, groups)
    if 1 < positive[rows].sum() < rows.size - 1:
        of_ranking = chance.likeness(influence(positive[rows], scores), groups[rows])
    n_rows /= chance.design_effect(of_labels, chance.group_size(groups))
    return [rate, n_rows, of_labels, of_ranking]


def _mean_shares(model: Model, values: Matrix, weights: NDArray) -> NDArray[np.float64]:
    """Each input's mean share of each ranker's raw score, or NaN if that is slow to find."""
    means = np.zeros((len(model.rankers), model.inputs.size))
    if model.importances is None:
        return means * np.nan
    rows = some_rows(weights.size, _EXPLAINED_ROWS)
    schema = model.narrowed.schema
    matrix = schema.expand(values[rows] if rows.size < weights.size else values)
    for target, ranker in enumerate(model.narrowed.rankers):
        shares = Shares(schema, ranker, matrix, weights[rows])
        means[target, shares.columns] = shares.means
    return means / np.array([[ranker.calibration.slope] for ranker in model.rankers])
