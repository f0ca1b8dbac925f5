"""Which rows are held out."""

import numpy as np
import pytest

from sparseauc import InputError
from sparseauc.evaluation.holdout import (
    Strata,
    checked,
    repeated_folds,
    require_both_classes,
    split_off_test,
)


def all_splits(strata):
    folds = [split for deal in repeated_folds(strata, 3, 0) for split in deal]
    return [split_off_test(strata, 0.2, 0), *folds]


def test_groups_stay_whole_and_classes_balanced():
    rng = np.random.default_rng(0)
    group = rng.integers(150, size=2000)
    positive = rng.random(2000) < np.where(group % 3, 0.02, 0.3)
    splits = all_splits(Strata(positive, group=group))
    assert len(splits) == 1 + 3 * 3
    for train, held in splits:
        assert not set(group[train]) & set(group[held])
        assert positive[held].mean() == pytest.approx(positive.mean(), abs=0.02)
    assert splits[0][1].size == pytest.approx(400, abs=30)


@pytest.mark.parametrize("grouped", [False, True])
def test_held_out_rows_come_later_and_ties_stay_together(grouped):
    rng = np.random.default_rng(0)
    time = rng.integers(40, size=1000).astype(float)
    group = (time + rng.integers(3, size=1000)) // 2 if grouped else None
    for train, held in all_splits(Strata(rng.random(1000) < 0.3, time, group)):
        assert time[train].max() < time[held].min()
        assert not grouped or not set(group[train]) & set(group[held])


def test_a_panel_keeps_the_early_rows_of_its_groups():
    rows = np.arange(1000)
    train, held = split_off_test(Strata(rows % 7 == 0, rows // 100, rows % 100), 0.2, 0)
    assert train.tolist() == rows[:800].tolist() and held.tolist() == rows[800:].tolist()


@pytest.mark.parametrize(
    ("strata", "message"),
    [
        (Strata(np.arange(40) < 3), "3 positive and 37 negative rows are too few"),
        (Strata(np.arange(99) < 30, time=np.arange(99.0)), "0 positives in 20 test rows"),
        (Strata(np.arange(99) < 30, time=np.ones(99)), "the same `time`"),
        (Strata(np.arange(99) < 30, group=np.arange(99) // 20), "only 2 of the 5 groups"),
    ],
)
def test_impossible_splits_are_refused_with_their_cause(strata, message):
    with pytest.raises(InputError, match=message):
        require_both_classes(strata)
        checked(strata, split_off_test(strata, 0.2, 0))
