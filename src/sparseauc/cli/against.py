"""`--against`: the scores that a rival gives to the rows of a file."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import DataWarning, InputError, silenced
from sparseauc.data.columns import match_name
from sparseauc.data.sources import Source
from sparseauc.estimators import load
from sparseauc.estimators.rivals import model_scores
from sparseauc.model.batches import scoring_batches
from sparseauc.model.model import Model


def column_names(path: str | Path, model: Model, **spelling: Any) -> list[str]:
    """The headings of a file that the model is to score. A LIBSVM file has none."""
    reading: dict[str, Any] = {key: spelling.get(key) for key in ("header", "encoding", "sheet")}
    with silenced(DataWarning):  # the full reading gives them
        source = Source(Path(path).expanduser(), heading=model.layout.heading, **reading)
        return [] if source.form == "libsvm" else list(next(iter(source.batches())).columns)


def read_against(
    against: str, path: str | Path, model: Model, target: int = 0, **spelling: Any
) -> NDArray[np.float64]:
    """A score for each row of a file, in its order, from a saved model or from one of its columns.

    Parameters
    ----------
    against : str
        A column of the file or, if it has none of that name, a model file.
    path : str or Path
    model : Model
    target : int
        A saved model's scores are those of the class of this ranker of `model`.
    **spelling
        `read_dataset`'s `header`, `decimal`, `dayfirst`, `encoding` and `sheet`.

    Returns
    -------
    ndarray of shape (n_rows,)
        NaN where the column has a missing value.
    """
    if match_name(against, names := column_names(path, model, **spelling)):
        with silenced(DataWarning):  # those of the model's own columns come with its scores
            batches = scoring_batches(model, path, amount=against, **spelling)
            return np.concatenate([batch.amount for batch in batches])
    if not Path(against).expanduser().is_file():
        raise InputError(
            f"--against {against}: no such model file, and no such column in {path}, which has "
            f"{', '.join(names)[:300] or 'no named columns'}."
        )
    other = load(Path(against).expanduser())._fitted()
    batches = scoring_batches(other, path, drift=other.drift(), **spelling)
    return np.concatenate([model_scores(other, batch.X, model, target) for batch in batches])
