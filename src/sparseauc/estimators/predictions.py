"""Scores for a file of any length, read and written a batch at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from sparseauc.deploy.scoring import scored
from sparseauc.estimators.base import BaseSparseAUC


def predictions(
    estimator: BaseSparseAUC,
    path: str | Path,
    row_id: str | None = None,
    reasons: int = 0,
    **spelling: Any,
) -> Iterator[pa.Table]:
    """Score a file, and yield the results batch by batch.

    Parameters
    ----------
    estimator : SparseAUCClassifier or SparseAUCClassifierCV
    path : str or Path
        Any file that `read_dataset` reads.
    row_id : str, optional
        A column to copy. By default the rows are numbered from 1, in a column `row`.
    reasons : int
        The number of columns `reason_1`, `reason_2`..., which name the inputs that raise a row's
        score most. They are null once no input is left that raises it.
    **spelling
        `read_dataset`'s `header`, `decimal`, `dayfirst`, `encoding` and `sheet`.

    Yields
    ------
    pyarrow.Table
        The id, `probability`, `alert` (1 or 0) and the reasons. With more than two classes: the
        id, `probability_<class>` for each, and the likeliest `class`.
    """
    model, threshold = estimator.model_, estimator.threshold_
    return scored(model, threshold, path, row_id, reasons, estimator.n_jobs, **spelling)
