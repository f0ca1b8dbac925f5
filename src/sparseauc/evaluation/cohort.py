"""Split rows so that the AUC on the held-out ones predicts the AUC on new rows."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import InputError, LeakWarning, warn
from sparseauc.core.splits import Split
from sparseauc.data.layout import Layout
from sparseauc.evaluation.holdout import (
    Strata,
    checked,
    repeated_folds,
    require_both_classes,
    split_off_test,
    without_shared_groups,
)
from sparseauc.evaluation.leaks import likely_leaks
from sparseauc.evaluation.rows import Rows

_FEW_TESTED = 20  # independent rows of the rarer class, below which one test set says little
_FOLDS = 5
_NAMED_LEAKS = 5


@dataclass(frozen=True)
class Plan:
    """How to divide rows.

    Attributes
    ----------
    test_share : float
    cv : int, optional
        The number of folds of a cross-validation, which then replaces the test rows.
    seed : int
    kept : collection of str
        Inputs that must not be taken for ids.
    """

    test_share: float = 0.2
    cv: int | None = None
    seed: int = 0
    kept: Collection[str] = ()


@dataclass(frozen=True)
class Cohort:
    """Rows, and the splits that measure a model of them.

    Attributes
    ----------
    rows : Rows
    deals : list of list of (train, test) row numbers
        One split, or the folds of each repeat of a cross-validation.
    plan : Plan
    """

    rows: Rows
    deals: list[list[Split]]
    plan: Plan

    @property
    def is_cross_validated(self) -> bool:
        """Whether several fits measure the model, which is itself fitted on all the rows."""
        return len(self.deals[0]) > 1

    @property
    def train(self) -> NDArray[np.intp]:
        """The rows that the model is fitted on."""
        return self.rows.numbers if self.is_cross_validated else self.deals[0][0][0]

    @property
    def held_out(self) -> NDArray[np.intp]:
        """The rows that are scored by a fit which has not seen them."""
        return np.sort(np.concatenate([test for _, test in self.deals[0]]))

    @property
    def groups_return(self) -> bool:
        """Whether held-out rows, being later, belong to groups that training had."""
        groups = self.rows.strata.group
        return groups is not None and any(_share_groups(groups, split) for split in self.deals[0])

    @property
    def method(self) -> str:
        """Such as "3 × 5-fold cross-validation", or nothing if there are test rows."""
        if not self.is_cross_validated:
            return ""
        repeats = f"{len(self.deals)} × " if len(self.deals) > 1 else ""
        return f"{repeats}{len(self.deals[0])}-fold cross-validation"

    def _how(self) -> str:
        rows, ways = self.rows, []
        if rows.strata.time is not None:
            ways.append(f"by time {rows.roles.time!r}" if rows.roles.time else "by time")
        if rows.strata.group is not None and not self.groups_return:
            name = rows.roles.group or next(iter(rows.identity.keys), None)
            unnamed = (
                "with rows of equal traits kept together" if rows.identity.by_traits else "by group"
            )
            if name or not rows.identity.has_copies:
                ways.append(f"by group {name!r}" if name else unnamed)
            if rows.identity.has_copies:
                ways.append("with copies of a row kept together")
        return " and ".join(ways) or "at random"

    def _contents(self) -> str:
        rows, labels = self.rows, self.rows.labels
        sizes = rows.sizes() if rows.sampled is None else rows.sampled.population
        positive = ", ".join(labels.positive) if isinstance(labels, Layout) else labels[1]
        text = (
            f"{rows.prefix}{sizes.sum():,} rows, {rows.X.shape[1]:,} columns; "
            f"{sizes[1]:,} are positive ({positive})."
        )
        if rows.sampled is not None:
            text += (
                f" To bound the memory, {rows.positive.size:,} rows with {rows.positive.sum():,} "
                f"positives were sampled, and weighted to stand for all."
            )
        return text

    def summary(self) -> str:
        """A few sentences on the rows and how they were divided."""
        if self.is_cross_validated:
            cause = "" if self.plan.cv else " That is too few to set test rows aside."
            if cause and self.rows.strata.group is not None:
                cause = " They hold too few independent groups to set test rows aside."
            return (
                f"{self._contents()}{cause} Folds are dealt {self._how()}, and the model is "
                f"fitted on all the rows."
            )
        train, test = map(self.rows.sizes, self.deals[0][0])
        text = (
            f"{self._contents()} Split {self._how()}: {test.sum():,} test rows with {test[1]:,} "
            f"positives, and {train.sum():,} training rows."
        )
        if self.groups_return:
            text += " The test rows belong to groups that training has too, at earlier times."
        return text


def _share_groups(groups: NDArray, split: Split) -> bool:
    return bool(np.isin(groups[split[1]], groups[split[0]]).any())


def _test_split(rows: Rows, plan: Plan) -> Split:
    """The split that a sample was drawn with, unless it cuts through groups; or else a new one."""
    strata = rows.strata
    if rows.sampled is not None and rows.sampled.is_test is not None:
        split = np.flatnonzero(~rows.sampled.is_test), np.flatnonzero(rows.sampled.is_test)
        if strata.time is not None:
            return without_shared_groups(strata, split)
        if strata.group is None or not _share_groups(strata.group, split):
            return split
    return split_off_test(strata, plan.test_share, plan.seed)


def _deals(rows: Rows, plan: Plan) -> list[list[Split]]:
    strata: Strata = rows.strata
    require_both_classes(strata)
    if plan.cv is not None:
        return repeated_folds(strata, plan.cv, plan.seed)
    split = _test_split(rows, plan)
    if strata.time is None and strata.independent(split[1]) < _FEW_TESTED:
        return repeated_folds(strata, _FOLDS, plan.seed)
    return [[checked(strata, split)]]


def divided(rows: Rows, plan: Plan) -> Cohort:
    """Divide rows whose ids and groups are settled."""
    try:
        return Cohort(rows, _deals(rows, plan), plan)
    except InputError as error:
        raise InputError(f"{rows.prefix}{error}") from error


def make_cohort(rows: Rows, plan: Plan) -> Cohort:
    """Apply the policies for ids, copies and weights to some rows, and divide them.

    Parameters
    ----------
    rows : Rows
    plan : Plan

    Returns
    -------
    Cohort

    Warns
    -----
    IdWarning, LeakWarning
        For each column that is left out as an id, and each that all but gives the label.
    """
    if rows.weights is not None and not rows.weights.all():
        rows = rows.take(np.flatnonzero(rows.weights))
    rows = rows.with_ids_aside(plan.kept)
    option = "`categories` or `required`" if rows.source else "`keep`"
    rows.identity.warn(f"name it under {option}", rows.prefix)
    cohort = divided(rows := rows.spelt_out(), plan)
    unused = rows.positive.size - cohort.train.size - cohort.held_out.size
    if unused > 0:
        warn(f"{rows.prefix}left out {unused:,} early rows whose group also has test rows.")
    advice = "list it under `drop`" if rows.source else "drop it"
    for name in likely_leaks(rows, cohort.train)[:_NAMED_LEAKS]:
        text = (
            f"{rows.prefix}column {name!r} alone all but gives the label, so it is a likely leak. "
            f"If it is known only after the outcome, {advice}."
        )
        warn(LeakWarning(text, name))
    return cohort
