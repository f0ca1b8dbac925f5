"""Scores for a file of any length, a batch at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from sparseauc.core.errors import InputError
from sparseauc.model.batches import scoring_batches
from sparseauc.model.explanations import explain, names_by_position
from sparseauc.model.model import Model


def _named(places: np.ndarray, names: list[str]) -> pa.Array:
    return pa.array(names, pa.string()).take(pa.array(places, mask=places < 0))


def scored(
    model: Model,
    threshold: float | None,
    path: str | Path,
    row_id: str | None,
    reasons: int,
    n_jobs: int | None,
    **spelling: Any,
) -> Iterator[pa.Table]:
    """The batches of `sparseauc.predictions`."""
    done = 0
    labels, names = list(map(str, model.classes.tolist())), names_by_position(model)
    if (first := model.schema.first_index) is not None:
        names = {j: f"index {first + j}" for j in names}
    if reasons and threshold is None:
        raise InputError(f"reasons need two classes, and the model has {len(labels)}.")
    for batch in scoring_batches(model, path, row_id, **spelling):
        probabilities = model.probabilities(batch.X, n_jobs)
        if threshold is None:
            columns = {
                f"probability_{label}": p for label, p in zip(labels, probabilities.T, strict=True)
            }
            columns["class"] = _named(probabilities.argmax(axis=1), labels)
        else:
            columns = {"probability": probabilities[:, 1]}
            columns["alert"] = (probabilities[:, 1] > threshold).astype(np.int8)
        if reasons:
            found = explain(model, batch.X)
            inputs = [names[j] for j in found.columns]
            for rank, places in enumerate(found.reasons(reasons).T, 1):
                columns[f"reason_{rank}"] = _named(places, inputs)
        if row_id in columns:
            raise InputError(f"the id column cannot be named {row_id!r}, as a result is.")
        numbers = done + 1 + np.arange(len(probabilities))
        done += len(probabilities)
        yield pa.table(({"row": numbers} if row_id is None else {row_id: batch.ids}) | columns)
