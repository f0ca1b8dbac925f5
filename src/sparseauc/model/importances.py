"""What is measured on the training rows: how much each input matters, and how it is spread."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix, Table
from sparseauc.model.explanations import explain_encoded, raw_values
from sparseauc.model.model import Model
from sparseauc.model.profile import MOST_INPUTS, Profile, profile_axis

_ROWS = 1024
_COUNTED_ROWS = 5000


def some_rows(n_rows: int, count: int = _ROWS) -> NDArray[np.intp]:
    """Enough rows to measure on. Steps of the golden ratio fall in with no period of theirs."""
    if n_rows <= count:
        return np.arange(n_rows)
    return np.unique((np.arange(count) * 0.6180339887 % 1 * n_rows).astype(np.intp))


def measured(
    model: Model, matrix: Matrix, weights: NDArray, copies: NDArray, raw: Callable[[NDArray], Table]
) -> Model:
    """`model` with the `importances` and the `profile` of its training matrix.

    Each row of that stands for so many `copies` of the rows that training's source would give.
    `raw` gives some of the rows as they came.
    """
    shares, means = None, np.zeros((len(model.rankers), model.schema.n_columns))
    if model.rankers[0].solver is None and not any(r.features.is_wide for r in model.rankers):
        rows, sums = some_rows(matrix.shape[0]), np.zeros(model.schema.n_columns)
        for ranker, own in zip(model.rankers, means, strict=True):
            found = explain_encoded(model.schema, ranker, matrix[rows])
            sums[found.columns] += found.importances(weights[rows])
            is_centred = ranker.features.n_tables == ranker.features.size and np.allclose(
                weights / weights[0], copies / copies[0]
            )
            if not is_centred:
                own[found.columns] = (
                    np.average(found.contributions, 0, copies[rows]) / ranker.calibration.slope
                )
        shares = sums[model.inputs] / len(model.rankers)
    else:
        means[:] = np.nan
    model = replace(model, importances=shares)
    return replace(model, profile=_profile(model, matrix, copies, means[:, model.inputs], raw))


def _profile(
    model: Model, matrix: Matrix, copies: NDArray, means: NDArray, raw: Callable[[NDArray], Table]
) -> Profile:
    rows, schema = some_rows(matrix.shape[0], _COUNTED_ROWS), model.narrowed.schema
    matrix, weights = matrix[rows] if rows.size < matrix.shape[0] else matrix, copies[rows]
    places = np.sort(np.argsort(-importances(model)[model.inputs], kind="stable")[:MOST_INPUTS])
    values = raw_values(model.schema, matrix, model.inputs[places].tolist())
    columns = dict(zip(places.tolist(), values.values(), strict=True))
    if schema.levels and not schema.coded:  # the matrix does not tell a gap from a rare level
        table = raw(rows)
        coded = schema.values(table, model.schema.places(table, model.inputs, "the model"))
        columns = {j: coded[:, j] for j in columns}
    scores = [ranker.scores(matrix) for ranker in model.rankers]
    cuts, counts = [], []
    # Few heavy rows are no surer than their effective number.
    surety = 1.0 if np.all(weights % 1 == 0) else weights.sum() / (weights @ weights)
    for j, column in [*columns.items(), *((-1, own) for own in scores)]:
        axis = profile_axis(schema, j, column)
        cuts.append(axis.cuts)
        counts.append(surety * np.bincount(axis.bins(column), weights, axis.size))
    centres = [np.average(own, weights=weights) for own in scores]
    return Profile.of(places, cuts, counts, np.c_[means[:, places], centres])


def importances(model: Model) -> NDArray[np.float64]:
    """A share for each raw column. They sum to 1, unless the model is a constant."""
    values = np.zeros(model.schema.n_columns)
    if model.importances is not None:
        values[model.inputs] = model.importances
    else:
        values += sum(r.features.estimated_importances(model.schema, r) for r in model.rankers)
    return values / (values.sum() or 1)
