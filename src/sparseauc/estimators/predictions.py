"""Scores for a file of any length, read and written a batch at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from sparseauc.data.reading import as_list
from sparseauc.deploy.reasons import Wording
from sparseauc.deploy.scoring import Scorer
from sparseauc.estimators.base import BaseSparseAUC


def predictions(
    estimator: BaseSparseAUC,
    path: str | Path,
    row_id: str | None = None,
    reasons: int = 0,
    *,
    wording: Wording = None,
    keep: Sequence[str] = (),
    value: str | None = None,
    top: float | None = None,
    **spelling: Any,
) -> Iterator[pa.Table]:
    """Score a file, and yield the results batch by batch.

    Parameters
    ----------
    estimator : any fitted estimator of this package
    path : str or Path
        Any file that `read_dataset` reads.
    row_id : str, optional
        A column to copy. By default the rows are numbered from 1, in a column `row`.
    reasons, wording
        As in the estimator's `reasons`.
    keep : sequence of str
        Further columns to copy.
    value : str, optional
        A column of amounts. Times the probability, they give `expected_value`.
    top : int or float, optional
        Only this many rows, or this share of them: the best first, by any `expected_value`.
    **spelling
        `read_dataset`'s `header`, `decimal`, `dayfirst`, `encoding` and `sheet`.

    Yields
    ------
    pyarrow.Table
        The id, `probability`, `alert` (1 or 0), a card's `points`, and the reasons. With more than
        two classes: the id, `probability_<class>` for each, and the likeliest `class`.
    """
    model, threshold = estimator._fitted(), estimator.threshold_
    options = (
        row_id,
        reasons,
        wording,
        list(map(str, as_list(keep))),
        value,
        top,
        estimator.n_jobs,
        spelling,
    )
    return Scorer(model, threshold, *options).batches(path)
