"""How much each raw column matters: measured at the fit, or else estimated from the model alone."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix
from sparseauc.families.linear.scaling import Scaling
from sparseauc.model.description import describe
from sparseauc.model.explanations import (
    Explanation,
    explain_encoded,
    formula_shares,
    linear_weights,
    scaling_of,
)
from sparseauc.model.model import Model
from sparseauc.model.ranker import Ranker
from sparseauc.model.schema import Schema
from sparseauc.solvers.boosting import shapley_values

_ROWS = 1024
_WIDEST = 4096  # features or inputs, beyond which measuring would slow the fit
_GAP_SHARE = 0.1  # assumed of a column that had gaps


def some_rows(n_rows: int) -> NDArray[np.intp]:
    """Enough rows to measure on. Steps of the golden ratio fall in with no period of theirs."""
    if n_rows <= _ROWS:
        return np.arange(n_rows)
    return np.unique((np.arange(_ROWS) * 0.6180339887 % 1 * n_rows).astype(np.intp))


def measured(model: Model, matrix: Matrix, weights: NDArray | None) -> Model:
    """`model` with the `importances` of its inputs on some rows of its training matrix."""
    scalings = [scaling_of(ranker.features) for ranker in model.rankers]
    if model.rankers[0].solver is not None or any(s and s.size > _WIDEST for s in scalings):
        return model
    rows, sums = some_rows(matrix.shape[0]), np.zeros(model.schema.n_columns)
    for ranker in model.rankers:
        found = explain_encoded(model.schema, ranker, matrix[rows])
        sums[found.columns] += found.importances(None if weights is None else weights[rows])
    return replace(model, importances=sums[model.inputs] / len(model.rankers))


def feature_importances(ranker: Ranker, matrix: Matrix) -> NDArray[np.float64]:
    """The same measure for each of a ranker's features, on encoded rows. The shares sum to 1."""
    values = ranker.features.transform(matrix, None, np.float64)
    if ranker.solver == "LightGBM":
        parts = shapley_values(ranker.auxiliary, values)[:, :-1]
    else:
        parts = values @ sparse.diags_array(ranker.weights)
    parts, n_rows = sparse.csr_array(parts), matrix.shape[0]  # a solver may keep a million words
    means, stored = parts.mean(axis=0), parts.indices
    sums = np.bincount(stored, np.abs(parts.data - means[stored]), means.size)
    sums = sums + np.abs(means) * (n_rows - np.bincount(stored, minlength=means.size))
    return sums / (sums.sum() or 1)


def _nonzero_shares(scaling: Scaling) -> NDArray:
    """How often each scaled column is not zero, if an uncentred one has a single other value."""
    mean = np.abs(scaling.fill)
    share = 2 * mean / (mean + np.sqrt(mean**2 + 4 * scaling.scale**2))
    return np.where(scaling.is_flag, _GAP_SHARE, np.where(scaling.centre == 0, share, 1))


def _drawn_values(schema: Schema, scaling: Scaling, columns: list[int]) -> dict[int, NDArray]:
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
        values[j] = np.where(rng.random(_ROWS) < _GAP_SHARE, np.nan, values.get(j, 0))
    return values


def _estimated(schema: Schema, ranker: Ranker) -> NDArray:
    scaling, weights = scaling_of(ranker.features), linear_weights(ranker)
    if scaling is None:
        raise AttributeError("importances need tables that `fit` made")
    owners = schema.owners()[scaling.source]
    if ranker.solver is not None:
        sizes = np.abs(ranker.weights) if ranker.features is scaling else None
        return np.bincount(owners, sizes, schema.n_columns)
    if weights is not None:
        variances = (ranker.calibration.slope * weights) ** 2 * _nonzero_shares(scaling)
        return np.sqrt(np.bincount(owners, variances, schema.n_columns))
    formula = describe(schema, ranker)
    columns, found = np.array(read := formula.columns()), np.zeros(schema.n_columns)
    shares = formula_shares(formula, _drawn_values(schema, scaling, read), columns, _ROWS)
    found[columns] = Explanation(formula.baseline, columns, shares).importances()
    return found


def importances(model: Model) -> NDArray[np.float64]:
    """A share for each raw column. They sum to 1, unless the model is a constant."""
    values = np.zeros(model.schema.n_columns)
    if model.importances is not None:
        values[model.inputs] = model.importances
    else:
        values += sum(_estimated(model.schema, ranker) for ranker in model.rankers)
    return values / (values.sum() or 1)
