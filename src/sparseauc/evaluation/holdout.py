"""Choosing the rows that measure a model: at random, by group, or the latest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import InputError
from sparseauc.core.splits import Split, deal_groups, folds
from sparseauc.data.holdout import holdout

LEAST_PER_CLASS = 10
_LEAST_TRAINED = 5  # rows of each class
_REPEATS = 3
_MOST_REPEATED = 5000  # rows; with more, another deal hardly moves the figure


@dataclass(frozen=True)
class Strata:
    """What a split may know of each row: its class, and its time and group if there are any."""

    positive: NDArray[np.bool_]
    time: NDArray | None = None
    group: NDArray | None = None

    def take(self, rows: NDArray) -> "Strata":
        """The strata of some of the rows."""
        time, group = (None if part is None else part[rows] for part in (self.time, self.group))
        return Strata(self.positive[rows], time, group)

    def independent(self, rows: NDArray | slice = slice(None)) -> int:
        """The number of groups, or without any of rows, that hold the scarcer class."""
        positive = self.positive[rows]
        if self.group is None:
            return int(min(positive.sum(), (~positive).sum()))
        return min(np.unique(self.group[rows][side]).size for side in (positive, ~positive))

    def can_train(self, rows: NDArray) -> bool:
        """Whether these rows hold enough of each class for a fit and its validation."""
        least = np.bincount(self.positive[rows], minlength=2).min()
        return bool(least >= _LEAST_TRAINED and self.independent(rows) >= 2)

    def can_serve(self, split: Split) -> bool:
        """Whether a split has enough rows to train on, and both classes to score."""
        return self.can_train(split[0]) and self.independent(split[1]) >= 1


def time_cut(time: NDArray, share: float) -> float:
    """The time from which about the latest `share` of the rows lie. Some always lie before it."""
    ordered = np.sort(time)
    cut = ordered[min(round((1 - share) * time.size), time.size - 1)]
    later = ordered[ordered > ordered[0]]
    return float(max(cut, later[0]) if later.size else cut)


def without_shared_groups(strata: Strata, split: Split) -> Split:
    """A split in time, without the early rows of the groups that it holds out.

    In a panel the same groups return in every period, as they will in the next one. Leaving them
    out would take most of the training rows, so the split then stays as it is.
    """
    train, held = split
    if strata.group is None:
        return split
    apart = train[~np.isin(strata.group[train], strata.group[held])]
    return (apart, held) if 2 * apart.size >= train.size and strata.can_train(apart) else split


def _cut_in_time(strata: Strata, time: NDArray, start: float, end: float) -> Split:
    """Hold out the rows between two quantiles of time. Equal times stay on one side."""
    first, last = time_cut(time, 1 - start), time_cut(time, 1 - end) if end < 1 else np.inf
    split = np.flatnonzero(time < first), np.flatnonzero((time >= first) & (time < last))
    return without_shared_groups(strata, split)


def _advice(strata: Strata) -> str:
    if strata.time is not None and np.ptp(strata.time) == 0:
        return "Every row has the same `time`."
    if strata.group is not None and strata.independent() < 3:
        count = strata.independent()
        return (
            f"One class occurs in only {count} of the {np.unique(strata.group).size} groups, and "
            f"each must occur in 3: one to train on, one to validate on and one to test on."
        )
    if strata.time is not None:
        return "Each class must occur both early and late in `time`."
    return "Each class needs more rows, in more of the groups."


def require_both_classes(strata: Strata) -> None:
    """Refuse rows with too few of a class to tune and test on."""
    counts = np.bincount(strata.positive, minlength=2)
    if counts.min() < LEAST_PER_CLASS:
        raise InputError(
            f"{counts[1]} positive and {counts[0]} negative rows are too few to tune and test on; "
            f"each class needs {LEAST_PER_CLASS}."
        )


def split_off_test(strata: Strata, share: float, seed: int) -> Split:
    """Training and test rows: the latest, whole groups, or a stratified draw."""
    if strata.time is not None:
        return _cut_in_time(strata, strata.time, 1 - share, 1)
    if strata.group is not None:
        part = deal_groups(strata.positive, strata.group, np.array([1 - share, share]), seed)
        return np.flatnonzero(part == 0), np.flatnonzero(part == 1)
    train, test = holdout(strata.positive, share, seed)
    return np.sort(train), np.sort(test)


def checked(strata: Strata, split: Split) -> Split:
    """`split`, unless it cannot serve. The error then says why."""
    if not strata.can_serve(split):
        train, test = (f"{strata.positive[part].sum()} positives in {part.size}" for part in split)
        raise InputError(f"the split has {train} training and {test} test rows. {_advice(strata)}")
    return split


def _dealt(strata: Strata, n_folds: int, seed: int) -> list[Split]:
    if strata.time is None:
        splits = folds(strata.positive, n_folds, seed, strata.group)
    else:  # the earlier half only ever trains
        edges = np.linspace(0.5, 1, n_folds + 1)
        splits = [_cut_in_time(strata, strata.time, *edges[at : at + 2]) for at in range(n_folds)]
    return [split for split in splits if split[1].size]


def repeated_folds(strata: Strata, n_folds: int, seed: int) -> list[list[Split]]:
    """One or more deals of the rows into folds, of which each can be trained without.

    A fold may lack a class, as a site without any positive row does. Its rows are still scored.
    """
    n_rows = strata.positive.size
    n_units = n_rows if strata.group is None else np.unique(strata.group).size
    if strata.time is None:
        n_folds = min(n_folds, n_units, int(np.bincount(strata.positive).min()))
    is_varied = strata.time is None and n_units > n_folds and n_rows <= _MOST_REPEATED
    deals = [_dealt(strata, n_folds, seed + at) for at in range(_REPEATS if is_varied else 1)]
    usable = [
        deal
        for deal in deals
        if all(strata.can_train(train) for train, _ in deal) and any(map(strata.can_serve, deal))
    ]
    if not usable:
        raise InputError(f"the rows cannot be split into folds. {_advice(strata)}")
    return usable
