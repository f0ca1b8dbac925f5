"""Scores for a file of any length, read and written a batch at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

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
    **spelling: bool | str | None,
) -> Iterator[pa.Table]:
    """Score a file of any length, a batch at a time.

    Parameters
    ----------
    estimator : SparseAUCClassifier, SparseAUCClassifierCV or Scorecard
        A fitted estimator.
    path : str or Path
        Any file that `read_dataset` reads.
    row_id : str, optional
        A column that names the rows, which is copied to the result. By default the rows are
        numbered from 1, in a column `row`.
    reasons : int, default=0
        The number of reasons to give for each row.
    wording : str, Path or dict, optional
        Your own words for the reasons: a file with the columns `input`, `code` and `text`, or a
        text for each input.
    keep : sequence of str, default=()
        Further columns to copy.
    value : str, optional
        A column of amounts. The result then has `expected_value`, the amount times the probability.
    top : int or float, optional
        Keep only this number of rows, or this share of them. They are the highest by probability,
        or by `expected_value` if there is one, and come in decreasing order.
    **spelling : bool or str
        The options `header`, `decimal`, `dayfirst`, `encoding` and `sheet` of `read_dataset`.

    Returns
    -------
    iterator of pyarrow.Table
        Each table has the id, `probability`, `alert` (1 or 0), a card's `points`, and the reasons.
        With more than two classes it has the id, `probability_<class>` for each, and the most
        likely `class`.

    Examples
    --------
    >>> import pandas as pd
    >>> from sparseauc import SparseAUCClassifier, predictions
    >>> X = pd.DataFrame({"age": [30, 40, 60, 70]})
    >>> model = SparseAUCClassifier(kernel="linear").fit(X, [0, 0, 1, 1])
    >>> X.to_csv("new.csv", index=False)
    >>> next(predictions(model, "new.csv"))["alert"].to_pylist()
    [0, 0, 1, 1]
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
