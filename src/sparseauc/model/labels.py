"""Which rows have a label that a fit or a fitted model can use."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparseauc.data.cells import Cells
from sparseauc.data.labels import (
    NO_CLASS,
    Labelled,
    class_places,
    column_labels,
    distinct_labels,
    not_labels,
    spelling,
)
from sparseauc.model.model import Model

_MARKS = [["0"], ["1"]]


def labelled_rows(y: ArrayLike, model: Model | None = None, positive: Any = None) -> Labelled:
    """Tell the rows that have a label from those whose outcome is not known.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
    model : Model, optional
        A label that it never had is then no label. `y` may hold its classes, the labels of its
        training file, or 1 and 0 where those cannot mean anything else. Without a model, the rows
        to leave out are those with a missing value, or a word such as "pending" beside two classes.
    positive : label or list of labels, optional
        Without a model: labels that are classes, whatever they say. With a model of two classes:
        the positive labels, if `y` spells its classes differently from training.

    Returns
    -------
    Labelled
        Its `places` are None without a model.

    Examples
    --------
    >>> found = labelled_rows(["ok", None, "fraud", "pending", "ok"])
    >>> found.rows.tolist(), dict(found.left_out)
    ([True, False, True, False, True], {'': 1, 'pending': 1})
    """
    labels, codes = distinct_labels(y)
    if model is None:
        unknown = not_labels(labels, positive)
        places = [NO_CLASS if label in unknown else 0 for label in labels]
        return replace(Labelled.of(labels, codes, places), places=None)
    readings = [[[spelling(label)] for label in model.classes.tolist()]]
    if model.classes.size == 2:
        if not model.marks_mislead:
            readings.append(_MARKS)
        if model.file_negative or not _is_marked(model):
            readings.append([model.file_negative, model.file_positive])
    # One reading serves all the rows: 1 may be a class in one, and the other class in another.
    options = [class_places(labels, classes) for classes in readings]
    places = min(options, key=lambda places: places.count(NO_CLASS))
    if positive is not None:
        named = class_places(labels, _against_the_rest(positive))
        is_as_trained = 0 in places and [p == 1 for p in places] == [p == 1 for p in named]
        places = places if is_as_trained else named
    return Labelled.of(labels, codes, places)


def _against_the_rest(positive: Any) -> list[list[str]]:
    """The two classes for `class_places`, if all but the `positive` labels are negative."""
    return [[], [spelling(label) for label in np.ravel(np.array(positive, object))]]


def _is_marked(model: Model) -> bool:
    """Whether the model's classes are 0 and 1."""
    return [[spelling(label)] for label in model.classes.tolist()] == _MARKS


def labelled_cells(table: Cells, name: str, model: Model, positive: Any = None) -> Labelled:
    """`labelled_rows` for a file's column, with the same result in one batch or in many.

    Parameters
    ----------
    table : Cells
    name : str
        The column of labels.
    model : Model
    positive : label or list of labels, optional
        The file's positive labels, if it does not spell them as training did. All others are then
        negative, except for words such as "pending".

    Returns
    -------
    Labelled
        Its `places` are 1 for a positive row and 0 for a negative one.
    """
    labels, codes = column_labels(table, name)
    classes = [model.file_negative, model.file_positive]
    if positive is not None:
        classes = _against_the_rest(positive)
    return Labelled.of(labels, codes, class_places(labels, classes))
