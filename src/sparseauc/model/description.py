"""The `Formula` of a fitted ranker."""

from dataclasses import replace

import numpy as np

from sparseauc.core.errors import InputError
from sparseauc.model.formula import Formula, Reading
from sparseauc.model.ranker import Ranker
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis, Lookup


def describe(schema: Schema, ranker: Ranker) -> Formula:
    """The formula of a ranker's log-odds.

    Parameters
    ----------
    schema : Schema
    ranker : Ranker
        Those of a `Model`.

    Returns
    -------
    Formula

    Raises
    ------
    InputError
        If the ranker has none: see `obstacle`.

    Examples
    --------
    >>> from sparseauc import SparseAUCClassifier
    >>> linear = SparseAUCClassifier(k=1, kernel="linear")
    >>> model = linear.fit([[0, 5], [1, 5], [5, 5]], [0, 0, 1]).model_
    >>> (line,) = describe(model.schema, model.rankers[0]).terms
    >>> line.column, line.mean, line.slope > 0
    (0, 2.0, True)
    """
    if reason := obstacle(ranker):
        raise InputError(reason)
    calibration = ranker.calibration
    formula = ranker.features.formula(calibration.slope * ranker.weights, _reading(schema))
    return replace(formula, intercept=formula.intercept + calibration.intercept)


def obstacle(ranker: Ranker) -> str | None:
    """Why `describe` would refuse the ranker, if it would."""
    if ranker.solver is not None:
        return f"a model of solver {ranker.solver!r} is not a weighted sum of features."
    return ranker.features.obstacle


def _reading(schema: Schema) -> Reading:
    owners, counts = schema.owners(), schema.level_counts()

    def read(column: int) -> int | Lookup:
        owner = int(owners[column])
        if not counts[owner]:
            return owner
        if schema.coded:
            codes = np.arange(counts[owner], dtype=np.float64)
            return Lookup((Axis(owner, True, codes),), np.r_[codes, -1, np.nan])
        code = column - np.searchsorted(owners, owner)
        return Lookup((Axis(owner, True, np.array([code], float)),), np.array([1.0, 0, 0]))

    return read
