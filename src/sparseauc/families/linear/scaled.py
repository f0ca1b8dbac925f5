"""Explanations and importances of any features that are made of scaled columns."""

from abc import abstractmethod
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix, dense
from sparseauc.model.description import describe
from sparseauc.model.explanations import Explanation, formula_shares
from sparseauc.model.features import Explainer, Features
from sparseauc.model.ranker import Ranker
from sparseauc.model.schema import Schema

if TYPE_CHECKING:
    from sparseauc.families.linear.scaling import ColumnStats, Scaling

_WIDEST = 4096
_ROWS = 1024
_MISSING_SHARE = 0.1  # the assumed share of missing values, in a column that had any


class Scaled(Features):
    """Features of the columns of a `Scaling`."""

    @property
    @abstractmethod
    def base(self) -> "Scaling":
        """The scaled columns."""

    def linear(self, weights: NDArray) -> NDArray | None:
        """The weight of each of `linear_inputs`, if the score is their weighted sum."""
        return None

    def linear_inputs(self, X: Matrix) -> Matrix:
        """What `linear` weighs."""
        return self.base.transform(X, None, np.float64)

    def linear_origin(self) -> NDArray:
        """The values at which the `linear_inputs` contribute nothing."""
        return self.base.scaled_means()

    @property
    def is_wide(self) -> bool:
        return self.base.size > _WIDEST

    def means(self, columns: NDArray[np.intp]) -> NDArray[np.float64]:
        return self.base.fill[np.isin(self.base.source, columns) & ~self.base.is_flag]

    def explainer(self, schema: Schema, ranker: Ranker) -> Explainer | None:
        """Linear models may have a million columns, too many to describe one by one."""
        scaling, owners = self.base, schema.owners()
        slope, intercept = ranker.calibration.slope, ranker.calibration.intercept
        columns, places = np.unique(owners[scaling.source], return_inverse=True)

        def summed(factors: NDArray) -> sparse.csr_array:
            starts = np.arange(scaling.size + 1)
            return sparse.csr_array((slope * factors, places, starts), (places.size, columns.size))

        if ranker.solver is None:
            if (weights := self.linear(ranker.weights)) is None:
                return None
            sums = summed(weights)
            offsets: NDArray = np.bincount(places, slope * weights * self.linear_origin())
            return Explainer(
                intercept + offsets.sum(),
                columns,
                lambda X: self.linear_inputs(X) @ sums,
                offsets,
            )
        if ranker.solver == "LightGBM" and self is scaling:
            from sparseauc.solvers.boosting import shapley_values

            shapley, sums = partial(shapley_values, ranker.auxiliary), summed(np.ones(scaling.size))
            return Explainer(
                intercept + slope * shapley(np.zeros((1, scaling.size)))[0, -1],
                columns,
                lambda X: dense(shapley(scaling.transform(X))[:, :-1] @ sums),
            )
        mean_row = np.zeros((1, owners.size))
        mean_row[0, scaling.source[~scaling.is_flag]] = scaling.fill[~scaling.is_flag]
        return Explainer(
            intercept + slope * ranker.scores(mean_row)[0],
            columns,
            lambda X: slope * _switched_shares(ranker, mean_row, owners, columns, X),
        )

    def estimated_importances(self, schema: Schema, ranker: Ranker) -> NDArray:
        """As if the columns were independent."""
        scaling = self.base
        owners = schema.owners()[scaling.source]
        if ranker.solver is not None:
            sizes = np.abs(ranker.weights) if self is scaling else None
            return np.bincount(owners, sizes, schema.n_columns)
        if (weights := self.linear(ranker.weights)) is not None:
            variances = (ranker.calibration.slope * weights) ** 2 * _nonzero_shares(scaling)
            return np.sqrt(np.bincount(owners, variances, schema.n_columns))
        formula = describe(schema, ranker)
        columns, by_column = np.array(read := formula.columns()), np.zeros(schema.n_columns)
        shares = formula_shares(formula, _drawn_values(schema, scaling, read), columns, _ROWS)
        by_column[columns] = Explanation(formula.baseline, columns, shares).importances()
        return by_column


class Candidates(Scaled):
    """Features that are fixed before any label is seen, for a solver to choose among."""

    is_dense: ClassVar[bool] = False  # whether even sparse rows have dense features

    @abstractmethod
    def default_ridge(self, k: int, n_rows: float) -> float:
        """The ridge of `greedy`, if the user gives none."""

    def rescaling(self, stats: "ColumnStats") -> NDArray | None:
        """The factors, if any, that turn the features into those of rows with these statistics."""
        return None

    def factors(self, X: Matrix, stats: "ColumnStats") -> NDArray | None:
        """The factors that turn float32 columns into these features, if that loses no precision."""
        return None


def _switched_shares(
    ranker: Ranker, mean_row: NDArray, owners: NDArray, columns: NDArray, X: Matrix
) -> NDArray:
    """What each column adds as the mean row turns into the row, over two opposite orders."""
    X, shares = dense(X), np.zeros((X.shape[0], columns.size))
    for order in (range(columns.size), reversed(range(columns.size))):
        rows = np.repeat(mean_row, len(X), axis=0)
        before = ranker.scores(rows)
        for place in order:
            of_column = owners == columns[place]
            rows[:, of_column] = X[:, of_column]
            after = ranker.scores(rows)
            shares[:, place] += (after - before) / 2
            before = after
    return shares


def _nonzero_shares(scaling: "Scaling") -> NDArray:
    """How often each scaled column is not zero, if an uncentred one has a single other value."""
    mean = np.abs(scaling.fill)
    share = 2 * mean / (mean + np.sqrt(mean**2 + 4 * scaling.scale**2))
    return np.where(scaling.is_flag, _MISSING_SHARE, np.where(scaling.centre == 0, share, 1))


def _drawn_values(schema: Schema, scaling: "Scaling", columns: list[int]) -> dict[int, NDArray]:
    """Independent raw columns with the means and scales that `scaling` learned."""
    rng, owners, shares = np.random.default_rng(0), schema.owners(), _nonzero_shares(scaling)
    values, counts = {j: np.zeros(_ROWS) for j in columns}, schema.level_counts()
    draws = {j: rng.random(_ROWS) for j in np.flatnonzero(counts).tolist()}
    values |= {j: np.full(_ROWS, -1.0) for j in draws}
    plain = np.flatnonzero(~scaling.is_flag)
    for at in plain[np.unique(scaling.source[plain], return_index=True)[1]]:
        column, mean = scaling.source[at], scaling.fill[at]
        if counts[j := int(owners[column])]:  # the levels share out the interval from 0 to 1
            values[j][(draws[j] >= 0) & (draws[j] < mean)] = column - np.searchsorted(owners, j)
            draws[j] -= mean
        elif shares[at] in (0, 1):
            values[j] = rng.normal(mean, scaling.scale[at], _ROWS)
        else:
            values[j] = (rng.random(_ROWS) < shares[at]) * mean / shares[at]
    for j in owners[np.unique(scaling.source[scaling.is_flag])].tolist():
        values[j] = np.where(rng.random(_ROWS) < _MISSING_SHARE, np.nan, values.get(j, 0))
    return values
