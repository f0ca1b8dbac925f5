"""Scores of a Dask frame, partition by partition, with drift judged once on rows from them all."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import dask
import numpy as np
import pandas as pd
from dask.dataframe.dispatch import concat
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame, Table
from sparseauc.core.errors import DriftWarning, InputError, silenced
from sparseauc.model.model import Coded, Model
from sparseauc.sharding.joining import Part, as_frame, joined, stacked

Score = Callable[[Table], Any]

_JUDGED_ROWS = 64_000  # over all the partitions
_JUDGED_PARTITIONS = 32  # of a lazy result, whose first score should not wait for a whole pass


class _Glimpse(NamedTuple):
    """Some rows of a partition that has `n_rows`."""

    rows: Frame
    n_rows: int


def _some(rows: Frame, count: int) -> Frame:
    """At most `count` of the rows. They are drawn at random, so that no cycle can mislead."""
    if count >= len(rows):
        return rows
    return rows.take(np.random.default_rng(0).choice(len(rows), count, replace=False))


def _glimpse(part: Part, n_partitions: int) -> _Glimpse:
    return _Glimpse(_some(part.table, max(1, _JUDGED_ROWS // n_partitions)), len(part.table))


def _judge(model: Model, glimpses: Sequence[_Glimpse]) -> None:
    """Warn of drift in rows taken from each partition in proportion to its length."""
    if filled := [glimpse for glimpse in glimpses if glimpse.n_rows]:
        share = min(len(rows) / n_rows for rows, n_rows in filled)
        model.read(concat([_some(rows, round(share * n_rows)) for rows, n_rows in filled]))


def _columns(model: Model) -> list[str] | None:
    return model.input_names if model.schema.names else None


def _quietly(score: Score, rows: Frame) -> Any:
    """Score without drift warnings. One partition may differ, as when the rows are sorted."""
    with silenced(DriftWarning):
        return score(rows)


def _labelled(result: Any, index: pd.Index, name: str, headings: Sequence[Any]) -> Frame:
    """A result of a scoring method as a series or a frame, with the index of its rows."""
    if isinstance(result, pd.DataFrame):
        return result.set_axis(index)
    if result.ndim == 1:
        return pd.Series(result, index, name=name)
    return pd.DataFrame(result, index, headings)


def lazy_scores(X: Table, model: Model, score: Score, name: str, classes: Sequence[Any]) -> Any:
    """What `score` makes of each partition of X, without computing anything yet.

    Parameters
    ----------
    X : Dask data frame or array
    model : Model
    score : callable
        A scoring method that uses `model`.
    name : str
        The name of a result that has one value for each row.
    classes : sequence
        The headings of a result that has one for each class.

    Returns
    -------
    Dask series, data frame or array
        For a frame, a series or a frame with its index and partitions, which can be assigned back
        to it. For an array, what `score` returns, as a Dask collection.
    """
    frame = as_frame(X, _columns(model))
    example = _quietly(score, Coded(np.full((1, model.inputs.size), np.nan)))[:0]
    is_labelled = hasattr(X, "columns") or isinstance(example, pd.DataFrame)

    def scored(rows: Frame, _judged: None) -> Any:
        result = _quietly(score, rows) if len(rows) else example
        return _labelled(result, rows.index, name, classes) if is_labelled else result

    parts = joined(frame, {})
    count = min(len(parts), _JUDGED_PARTITIONS)
    places = ((np.arange(count) + 0.5) * len(parts) / count).astype(int)
    glimpses = [dask.delayed(_glimpse)(parts[at], count) for at in places]
    judged = dask.delayed(partial(_judge, model))(glimpses)
    return frame.map_partitions(scored, judged, meta=scored(frame._meta, None))


def _scored_part(score: Score, n_partitions: int, part: Part) -> tuple[Part, _Glimpse]:
    scores = _quietly(score, part.table) if len(part.table) else np.empty(0)
    return Part(scores, part.given), _glimpse(part, n_partitions)


def gathered_scores(
    X: Table, given: Mapping[str, Any], model: Model, score: Score
) -> tuple[NDArray, dict[str, Any]]:
    """The scores of all the rows in memory, each beside its own label and whatever is `given`.

    Parameters
    ----------
    X : Dask data frame or array
        Its rows stay on the workers.
    given : mapping
        As in `joined`.
    model : Model
    score : callable
        A scoring method that uses `model` and returns an array.

    Returns
    -------
    scores : ndarray
    given : dict
        With the same keys.
    """
    parts = joined(X, given, _columns(model))
    step = dask.delayed(partial(_scored_part, score, len(parts)), traverse=False)
    results, glimpses = zip(*dask.compute(*map(step, parts)), strict=True)
    scores, fetched = stacked(results)
    if not len(scores):
        raise InputError("X needs at least one row, and every partition is empty.")
    _judge(model, glimpses)
    return scores, {**given, **fetched}
