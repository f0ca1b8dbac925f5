"""The `Formula` of a fitted ranker."""

from dataclasses import replace

import numpy as np

from sparseauc.core.errors import InputError
from sparseauc.model.formula import Formula, Reading
from sparseauc.model.ranker import Ranker
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis, Lookup


def describe(schema: Schema, ranker: Ranker) -> Formula:
    """Give the formula of a model's log-odds as plain data, for an exporter of your own.

    Parameters
    ----------
    schema : Schema
        The `schema` of an estimator's `model_`.
    ranker : Ranker
        One of that model's `rankers`. A model of two classes has one, and any other has one for
        each class.

    Returns
    -------
    Formula
        The `intercept` and the `terms`, and any cosines, as functions of the raw columns.

    Raises
    ------
    InputError
        If the model has no such formula, as with boosted trees. The message gives the reason.

    Examples
    --------
    >>> from sparseauc import SparseAUCClassifier, describe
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
