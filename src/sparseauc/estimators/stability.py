"""How steadily a fit chooses its inputs."""

import warnings
from collections import Counter
from itertools import count, islice
from numbers import Integral

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from sparseauc.core.arrays import Frame, Table
from sparseauc.estimators.deployment import DeploymentMixin
from sparseauc.estimators.labels import as_labels, as_weights
from sparseauc.fitting.folds import make_folds
from sparseauc.model.schema import as_table, take_rows


class StabilityMixin(DeploymentMixin):
    """Repeats the fit of an estimator on other samples of its rows."""

    def stability(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        refits: int = 10,
    ) -> Frame:
        """How often each input is chosen when the same fit is repeated on four fifths of the rows.

        Parameters
        ----------
        X, y, sample_weight
            Those of training.
        groups : array-like of shape (n_samples,), optional
            Rows of a group are left out together.
        refits : int

        Returns
        -------
        Series
            The share of the refits that read each column, the steadiest first.
        """
        table, inputs = as_table(X), self._fitted().input_names
        y, weights = as_labels(y, table.shape[0]), as_weights(sample_weight, table.shape[0])
        chosen = Counter(dict.fromkeys(inputs, 0))
        splits = (
            split for seed in count() for split in make_folds(5, table, y, weights, groups, seed)
        )
        for rows, _ in islice(splits, refits):
            twin = clone(self)
            if not isinstance(getattr(twin, "cv", None), Integral | None):
                twin.cv = 3  # the user's folds number all the rows
            with warnings.catch_warnings(action="ignore"):
                twin.fit(
                    take_rows(table, rows), y[rows], None if weights is None else weights[rows]
                )
            chosen.update(twin.inputs_)
        return pd.Series(dict(chosen.most_common()), name="chosen").rename_axis("input") / refits
