"""Further AUCs, for future rows that differ from the held-out ones in a way the data foretell."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sparseauc.core.errors import InputError
from sparseauc.data.columns import CATEGORY, DATE, NUMBER, Column
from sparseauc.data.copies import copied_rows
from sparseauc.data.identity import group_codes
from sparseauc.data.layout import Layout
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.evaluation.cohort import Cohort, divided
from sparseauc.evaluation.holdout import checked, split_off_test
from sparseauc.evaluation.measuring import cross_validated, fitted
from sparseauc.evaluation.rows import Rows
from sparseauc.model.measures import UNDEFINED, Estimate
from sparseauc.model.schema import is_frame

_PERIOD = re.compile(r"(?i)^(year|date|yyyymm(dd)?|period|vintage)$|_(year|date)$|timestamp")
_LEANING = 0.05  # of the importance

Figures = Iterator[tuple[str, Estimate]]


def _auc(estimator: BaseSparseAUC, cohort: Cohort, fitted_on: Rows | None = None) -> Estimate:
    """The AUC over a cohort's splits. The fits may know less about the rows than the splits."""
    fit = partial(fitted, estimator, fitted_on or cohort.rows, seed=cohort.plan.seed)
    return cross_validated(fit, cohort).auc


def _with_strata(rows: Rows, **changes: Any) -> Rows:
    """Rows under other strata, for which any test rows of a sample no longer hold."""
    sampled = rows.sampled and rows.sampled._replace(is_test=None)
    return replace(rows, strata=replace(rows.strata, **changes), sampled=sampled)


def _for_returning_ids(estimator: BaseSparseAUC, cohort: Cohort) -> Figures:
    """If an id was found and left out: what keeping it gives where the same ids come back."""
    rows, name = cohort.rows, cohort.rows.roles.group
    if name not in rows.identity.keys or rows.strata.time is not None:
        return
    if getattr(estimator, "card", None) is not None:  # its points are given
        return
    X, labels = rows.X.copy(deep=False), rows.labels
    X[name] = pd.Categorical(group_codes(rows.aside[name]))
    if isinstance(labels, Layout):
        labels = replace(labels, columns={**labels.columns, name: Column(CATEGORY)})
    mixed = _with_strata(replace(rows, X=X, labels=labels), group=copied_rows(X, rows.positive))
    if mixed.sampled is not None:  # no further pass over the source knows the new column
        origin = mixed.sampled.origin
        alone = mixed.sampled._replace(origin=lambda which: origin(which)._replace(total=None))
        mixed = replace(mixed, sampled=alone)
    words = f"Where the same values of {name!r} return, and it is kept as a category"
    yield words, _auc(estimator, divided(mixed, cohort.plan))


def _for_new_groups(estimator: BaseSparseAUC, cohort: Cohort) -> Figures:
    """If the later rows belong to known groups: the figure for later rows of new ones."""
    if not cohort.groups_return:
        return
    rows, plan = cohort.rows, cohort.plan
    strangers = split_off_test(replace(rows.strata, time=None), plan.test_share, plan.seed)[1]
    train, test = cohort.deals[0][-1]
    split = checked(rows.strata, (np.setdiff1d(train, strangers), np.intersect1d(test, strangers)))
    whose = f"new values of {rows.roles.group!r}" if rows.roles.group else "new groups"
    yield f"On later rows of {whose}", _auc(estimator, Cohort(rows, [[split]], plan))


def _for_new_levels(estimator: BaseSparseAUC, cohort: Cohort, model: BaseSparseAUC) -> Figures:
    """If the model leans on a category that acts like an id: the figure for unseen levels."""
    rows = cohort.rows
    if not rows.identity.returning or rows.strata.time is not None:
        return
    shares = dict(zip(map(str, rows.X.columns), model.feature_importances_, strict=True))
    for name in [name for name in rows.identity.returning if shares[name] >= _LEANING][:1]:
        levels = group_codes(rows.X.iloc[:, list(shares).index(name)])
        apart = divided(_with_strata(rows, group=levels), cohort.plan)
        words = f"That is for values of {name!r} like those in training. On only new ones"
        yield words, _auc(estimator, apart, rows)


def _for_later_rows(estimator: BaseSparseAUC, cohort: Cohort, model: BaseSparseAUC) -> Figures:
    """If the model leans on a date: the figure for rows later than those that it learned."""
    rows, schema, shares = cohort.rows, model.model_.schema, model.feature_importances_
    if rows.strata.time is not None or not is_frame(rows.X):
        return
    is_date = schema.of_kind(DATE)
    for j, name in enumerate(schema.names or ()):
        is_date[j] |= schema.kind(j) == NUMBER and bool(_PERIOD.search(name))
    if (shares * is_date).sum() < _LEANING:
        return
    j = int((shares * is_date).argmax())
    time = schema.take(np.array([j])).values(rows.X, [j])[:, 0]
    timed = _with_strata(rows, time=np.nan_to_num(time, nan=np.nanmin(time)))
    name = schema.input_names()[j]
    words = f"The model leans on the date {name!r}. On later rows than it was fitted on"
    try:
        yield words, _auc(estimator, divided(timed, replace(cohort.plan, cv=None)), rows)
    except InputError:  # such as when the latest rows have no positives yet
        yield words, UNDEFINED


def other_aucs(
    estimator: BaseSparseAUC, cohort: Cohort, model: BaseSparseAUC
) -> dict[str, Estimate]:
    """The further figures that apply to a cohort, each by the words that introduce it.

    Parameters
    ----------
    estimator : estimator
        Unfitted. Each figure fits it again.
    cohort : Cohort
    model : estimator
        The one that was measured.

    Returns
    -------
    dict of str to Estimate
    """
    aucs: dict[str, Estimate] = {}
    for figures in (
        _for_returning_ids(estimator, cohort),
        _for_new_groups(estimator, cohort),
        _for_new_levels(estimator, cohort, model),
        _for_later_rows(estimator, cohort, model),
    ):
        try:
            aucs.update(figures)
        except InputError:  # too few rows for this split, which the main figure did not need
            continue
    return aucs
