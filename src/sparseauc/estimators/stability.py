"""How steadily a fit chooses its inputs."""

from collections import Counter
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from sparseauc.core.arrays import Frame, TableLike
from sparseauc.core.errors import DataWarning, InputError, silenced
from sparseauc.data.columns import IGNORED
from sparseauc.estimators.deployment import DeploymentMixin
from sparseauc.estimators.training import identified, read_rows
from sparseauc.fitting.training import Rows
from sparseauc.fitting.weights import is_table_of_counts
from sparseauc.model.schema import Schema, is_frame


def _resampled_groups(rows: Rows, rng: np.random.Generator) -> Rows:
    """As many groups as there are, drawn with replacement. Without groups, each row is one.

    Groups are drawn among those that hold the same rarest class, so that no class is lost. A row
    that is drawn twice keeps its group, so that it counts once and lies in one fold.
    """
    groups = np.arange(rows.y.size) if rows.groups is None else rows.groups
    groups = np.unique(groups, return_inverse=True)[1]
    _, labels, sizes = np.unique(rows.y, return_inverse=True, return_counts=True)
    rarest = np.full(groups.max() + 1, rows.y.size)
    np.minimum.at(rarest, groups, sizes[labels])
    draws = np.zeros(rarest.size, np.intp)
    for size in np.unique(rarest):
        members = np.flatnonzero(rarest == size)
        while np.count_nonzero(draws[members]) < min(members.size, 2):
            draws[members] = rng.multinomial(members.size, np.full(members.size, 1 / members.size))
    return rows._replace(groups=groups).take(np.repeat(np.arange(groups.size), draws[groups]))


def _resampled_counts(rows: Rows, counts: NDArray, rng: np.random.Generator) -> Rows:
    """A table of counts, with each class's observations drawn with replacement."""
    drawn = np.zeros(counts.size)
    for label in np.unique(rows.y):
        members = rows.y == label
        total = counts[members].sum()
        drawn[members] = rng.multinomial(int(total), counts[members] / total)
    return rows._replace(weights=drawn)


class StabilityMixin(DeploymentMixin):
    """Repeats the fit of an estimator on other samples of its rows."""

    def stability(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        refits: int = 10,
    ) -> pd.Series:
        """Count how often each input is selected when the fit is repeated on bootstrap samples.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The rows of training.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows of the population each row stands for.
        groups : array-like of shape (n_samples,), optional
            The group of each row. Whole groups are then drawn, instead of single rows.
        refits : int, default=10
            The number of bootstrap samples.

        Returns
        -------
        Series
            For each column, the share of the refits that read it, in decreasing order.
        """
        model, params = self._fitted(), clone(self).get_params()
        if not isinstance(refits, Integral) or refits < 1:
            raise InputError(f"`refits` must be a whole number of at least 1; got {refits!r}.")
        chosen, rng = Counter(dict.fromkeys(model.input_names, 0)), np.random.default_rng(0)
        with silenced(DataWarning):
            rows = read_rows(
                X, y, sample_weight, groups, pos_label=params["pos_label"]
            ).with_weight()
            rows = identified(rows, rows.y == rows.y[0], set(model.inputs.tolist()))[0]
            if is_frame(rows.table):
                rows = rows._replace(table=_without_left_out(rows.table, model.schema))
            counts = _counts_of(rows)
            for _ in range(refits):
                twin = clone(self)
                if not isinstance(params.get("cv"), Integral | None):
                    twin.set_params(cv=3)  # the user's folds number all the rows
                if counts is None:
                    drawn = _resampled_groups(rows, rng)
                else:
                    drawn = _resampled_counts(rows, counts, rng)
                twin._fit_rows(*drawn[:4], identified=True, kept=model.input_names)
                chosen.update(twin.inputs_)
        return pd.Series(dict(chosen.most_common()), name="chosen").rename_axis("input") / refits


def _without_left_out(table: Frame, schema: Schema) -> Frame:
    """The table with missing values in the ids and timestamps that the fit left out."""
    names = schema.input_names()
    left_out = {names[j] for j in np.flatnonzero(schema.of_kind(IGNORED))}
    table = table.copy(deep=False)
    for name in table.columns:
        if str(name) in left_out:
            table[name] = np.nan
    return table


def _counts_of(rows: Rows) -> NDArray | None:
    """The weights, if the rows are a table of counts that has no groups."""
    if rows.weights is None or rows.groups is not None:
        return None
    matrix = Schema.learn(rows.table, coded=True).apply(rows.table)
    return rows.weights if is_table_of_counts(matrix, rows.y, rows.weights) else None
