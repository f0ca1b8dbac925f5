"""Measure a model's `Profile` on its training rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix, Table, dense, is_sparse
from sparseauc.core.intervals import influence
from sparseauc.data.frames import column_at, distinct_values
from sparseauc.model import chance
from sparseauc.model.explanations import explain
from sparseauc.model.importances import importances, some_rows
from sparseauc.model.levels import MAX_CODES, MAX_LEVELS
from sparseauc.model.magnitudes import training_magnitudes
from sparseauc.model.model import Coded, Model
from sparseauc.model.profile import MOST_INPUTS, Profile, padded
from sparseauc.model.profile_bins import (
    Bins,
    category_bins,
    distinct_shares,
    number_bins,
    quantile_places,
    score_bins,
    usages,
)
from sparseauc.model.schema import is_frame, take_rows

_CELLS = 400_000  # of the rows that are counted, which are from 5,000 to 20,000
_EXPLAINED_ROWS = 4096
_SLOWLY_EXPLAINED_ROWS = 1024
_FEWEST_GROUPS = 20  # fewer are sites that will return, not a sample of many
_MANY_LEVELS = 20
# Closer together in the tails, where thresholds lie.
_SCORE_QUANTILES = np.sin(np.linspace(0, np.pi / 2, 97)) ** 2


def with_profile(
    model: Model,
    table: Table,
    targets: Sequence[NDArray[np.bool_]],
    weights: NDArray | None = None,
    groups: NDArray | None = None,
    observed: NDArray | None = None,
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
        observed = observed[kept]
    weights = weights / weights.max()
    groups = _sampled_groups(groups)
    inputs = np.sort(np.argsort(-importances(model)[model.inputs], kind="stable")[:MOST_INPUTS])
    rows = some_rows(weights.size, int(np.clip(_CELLS // max(inputs.size, 1), 5000, 20_000)))
    values = _values(model, take_rows(table, rows) if rows.size < weights.size else table)
    held = observed if rows.size == weights.size else np.minimum(observed[rows], 1)
    counter = _Counter(weights[rows], held, None if groups is None else groups[rows])
    schema, usage = model.narrowed.schema, usages(model)
    unseen, magnitudes = np.zeros(inputs.size), np.zeros((inputs.size, 5))
    columns = np.asarray(dense(values[:, inputs]), np.float64, order="F").T
    for at, (j, column) in enumerate(zip(inputs.tolist(), columns, strict=True)):
        distinct, shares = distinct_shares(column, counter.weights)
        if str(j) in schema.levels:
            counter.add(category_bins(j, usage[j], distinct, shares), column)
            unseen[at] = _unseen_share(_codes(model, table, j), weights, observed, groups)
        else:
            counter.add(number_bins(schema, j, usage[j], distinct, shares), column)
            magnitudes[at] = training_magnitudes(distinct, shares, usage[j].specials(j))
    scores, quantiles = model.scores(Coded(values)), []
    for column in scores.T:
        distinct, shares = distinct_shares(column, counter.weights)
        counter.add(score_bins(distinct, shares), column)
        quantiles.append(_score_quantiles(distinct, shares))
    cuts = [bins.axis.cuts for bins in counter.bins]
    width = max(row.size for row in cuts) + 2
    labels = [
        _label_facts(positive, weights, observed, groups, rows, column)
        for positive, column in zip(targets, scores.T, strict=True)
    ]
    profile = Profile.of(
        inputs,
        cuts,
        counter.counts,
        np.c_[
            _mean_shares(model, values, counter.weights)[:, inputs],
            np.average(scores, 0, counter.weights),
        ],
        joined=padded([bins.joined for bins in counter.bins], width, 0, np.int16),
        unseen=unseen,
        magnitudes=magnitudes,
        quantiles=np.array(quantiles),
        labels=np.array(labels),
        likeness=np.array(counter.likeness),
        group_size=1.0 if groups is None else chance.group_size(groups),
        has_counts=bool(observed.max() > 1.5),
    )
    return replace(model, profile=profile)


def _sampled_groups(groups: NDArray | None) -> NDArray[np.intp] | None:
    """Codes from zero, if the groups are many enough to be a sample and some have several rows."""
    if groups is None:
        return None
    distinct, codes = np.unique(np.asarray(groups), return_inverse=True)
    return codes if _FEWEST_GROUPS <= distinct.size < codes.size else None


def _values(model: Model, table: Table) -> Matrix:
    """What `Model.read` would give, which would also compare the rows with a profile."""
    schema = model.narrowed.schema
    if is_frame(table):
        return schema.values(table, model.inputs.tolist())
    values = table if model.inputs.size == table.shape[1] else table[:, model.inputs]
    return values if is_sparse(values) else schema.array_values(values)


def _codes(model: Model, table: Table, j: int) -> NDArray[np.float64]:
    places, distinct = distinct_values(column_at(table, int(model.inputs[j])))
    return model.narrowed.schema.codes(j, distinct, {})[places]


class _Counter:
    """Counts the columns of some weighted and grouped rows, as `Profile.counts` holds them."""

    def __init__(self, weights: NDArray, observed: NDArray, groups: NDArray | None) -> None:
        self.weights, self.squares, self.groups = weights, weights**2 / observed, groups
        self.bins: list[Bins] = []
        self.counts: list[NDArray] = []
        self.likeness: list[float] = []

    def add(self, bins: Bins, column: NDArray) -> None:
        axis, places = bins.axis, bins.axis.bins(column)
        sums, squares = (np.bincount(places, w, axis.size) for w in (self.weights, self.squares))
        n_rows, likeness = chance.effective_rows(sums, squares), 1.0
        if self.groups is not None:
            if axis.is_category:  # rare levels share a bin, but may each belong to one group
                is_rare = places == axis.cuts.size
                places[is_rare] = axis.size + column[is_rare].astype(np.intp) % 4
            likeness = chance.bin_likeness(places, self.weights, self.groups)
            n_rows /= chance.design_effect(likeness, chance.group_size(self.groups))
        self.bins.append(bins)
        self.counts.append(n_rows * sums / sums.sum())
        self.likeness.append(likeness)


def _unseen_share(
    codes: NDArray, weights: NDArray, observed: NDArray, groups: NDArray[np.intp] | None
) -> float:
    """The share of the values whose level the model would not know without their own group."""
    is_present = ~np.isnan(codes)
    levels, weights = codes[is_present].astype(np.intp) + 1, weights[is_present]  # 0 is unknown
    if not levels.any():
        return 1.0
    counts = np.bincount(levels)
    in_group = np.ones(levels.size, np.intp)
    if groups is not None:
        pairs = groups[is_present] * counts.size + levels
        _, places, sizes = np.unique(pairs, return_inverse=True, return_counts=True)
        in_group = sizes[places]
    # The rows that a level needs to be sure of being kept. At the limit on levels, ties may lose.
    needed = 2 if counts.size > _MANY_LEVELS + 1 else 1
    if counts.size - 1 in (MAX_LEVELS, MAX_CODES):
        needed = counts[1:].min() + 1
    is_lost = (levels == 0) | (
        (counts[levels] - in_group < needed) & (observed[is_present] <= needed)
    )
    return float(weights @ is_lost / weights.sum())


def _score_quantiles(distinct: NDArray, shares: NDArray) -> NDArray[np.float64]:
    """A row of `Profile.quantiles`. Few scores, as a card has, are all there."""
    if distinct.size <= _SCORE_QUANTILES.size:
        places = np.arange(_SCORE_QUANTILES.size).clip(max=distinct.size - 1)
    else:
        places = quantile_places(shares, _SCORE_QUANTILES)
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
    for target, ranker in enumerate(model.rankers):
        is_quick = ranker.features.n_tables == ranker.features.size
        rows = some_rows(weights.size, _EXPLAINED_ROWS if is_quick else _SLOWLY_EXPLAINED_ROWS)
        found = explain(model, Coded(values[rows]), target)
        shares = np.average(found.contributions, 0, weights[rows]) / ranker.calibration.slope
        means[target, np.searchsorted(model.inputs, found.columns)] = shares
    return means
