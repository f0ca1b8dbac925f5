"""Setting test rows aside: at random, by group, or the latest."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import InputError
from sparseauc.core.splits import Split, deal_groups, folds, require_class_sizes


def holdout(positive: NDArray, share: float, seed: int) -> Split:
    """Shuffled training and test rows; scikit-learn's stratified `train_test_split`."""
    from sklearn.model_selection import train_test_split

    require_class_sizes(positive, 2, "a held-out split")
    rows = np.arange(positive.size)
    train, test = train_test_split(rows, test_size=share, stratify=positive, random_state=seed)
    require_class_sizes(positive[test], 1, f"the held-out {share:.0%}")
    return train, test


LEAST_PER_CLASS = 10


@dataclass(frozen=True)
class Strata:
    """What a split may know of each row: its class, and its time and group if there are any."""

    positive: NDArray[np.bool_]
    time: NDArray | None = None
    group: NDArray | None = None

    def take(self, rows: NDArray) -> "Strata":
        """Some of the rows."""
        time, group = (None if part is None else part[rows] for part in (self.time, self.group))
        return Strata(self.positive[rows], time, group)

    def can_serve(self, split: Split) -> bool:
        """Whether there are both classes to score, and enough of each to fit and stop early."""
        train, held = (np.bincount(self.positive[part], minlength=2) for part in split)
        return bool(train.min() >= 5 and held.min() >= 1)


def time_cut(time: NDArray, share: float) -> float:
    """The time from which about the latest `share` of the rows lie. Some always lie before it."""
    ordered = np.sort(time)
    cut = ordered[min(round((1 - share) * time.size), time.size - 1)]
    later = ordered[ordered > ordered[0]]
    return float(max(cut, later[0]) if later.size else cut)


def _cut_in_time(rows: Strata, time: NDArray, start: float, end: float) -> Split:
    """Hold out the rows between two quantiles of time. Equal times stay on one side."""
    first, last = time_cut(time, 1 - start), time_cut(time, 1 - end) if end < 1 else np.inf
    train, held = time < first, (time >= first) & (time < last)
    if rows.group is not None:
        train &= ~np.isin(rows.group, rows.group[held])
    return np.flatnonzero(train), np.flatnonzero(held)


def _advice(rows: Strata) -> str:
    if rows.time is not None and np.ptp(rows.time) == 0:
        return "Every row has the same `time`."
    if rows.time is not None and rows.group is not None:
        return "A group with held-out rows gives no training rows; try `time` or `group` alone."
    if rows.time is not None:
        return "Each class must occur both early and late in `time`."
    return "Each class must occur in several values of `group`."


def split_off_test(rows: Strata, share: float, seed: int, split: Split | None = None) -> Split:
    """Training and test rows: the `split` given, the latest, whole groups, or a stratified draw."""
    counts = np.bincount(rows.positive, minlength=2)
    if counts.min() < LEAST_PER_CLASS:
        raise InputError(
            f"{counts[1]} positive and {counts[0]} negative rows are too few to tune and test on; "
            f"each class needs {LEAST_PER_CLASS}."
        )
    if split is None and rows.time is not None:
        split = _cut_in_time(rows, rows.time, 1 - share, 1)
    elif split is None and rows.group is not None:
        part = deal_groups(rows.positive, rows.group, np.array([1 - share, share]), seed)
        split = np.flatnonzero(part == 0), np.flatnonzero(part == 1)
    elif split is None:
        train, test = holdout(rows.positive, share, seed)
        return np.sort(train), np.sort(test)
    if not rows.can_serve(split):
        found = [f"{rows.positive[part].sum()} positives in {part.size}" for part in split]
        raise InputError(
            f"the split has {found[0]} training and {found[1]} test rows. {_advice(rows)}"
        )
    return split


def _folds(rows: Strata, n_folds: int, seed: int) -> list[Split]:
    if rows.time is not None:
        # The first half only ever trains. The latest fold leads, as halving starts on fold one.
        edges = np.linspace(0.5, 1, n_folds + 1)
        return [_cut_in_time(rows, rows.time, *edges[f : f + 2]) for f in range(n_folds)][::-1]
    least = int(np.bincount(rows.positive, minlength=2).min())
    return folds(rows.positive, n_folds, seed, rows.group) if least >= n_folds else []


def validation_folds(rows: Strata, n_folds: int, seed: int) -> list[Split]:
    """The most folds, up to `n_folds`, that all have both classes on both sides."""
    for count in range(n_folds, 1, -1):
        splits = _folds(rows, count, seed)
        if splits and all(map(rows.can_serve, splits)):
            return splits
    if rows.time is not None and np.unique(rows.time).size < 4:  # too few periods
        return validation_folds(replace(rows, time=None), n_folds, seed)
    advice = "" if rows.time is None and rows.group is None else _advice(rows)
    raise InputError(
        f"{rows.positive.sum()} positives in {rows.positive.size} training rows cannot make two "
        f"validation folds. {advice}"
    )
