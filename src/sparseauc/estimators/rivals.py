"""The scores of another model, turned to rank the class that ours ranks."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import Table
from sparseauc.core.errors import InputError
from sparseauc.data.labels import loose, spelling
from sparseauc.model.model import Coded, Model
from sparseauc.model.schema import is_frame

_MARKS = [{"0"}, {"1"}]


class Classifier(Protocol):
    """A fitted classifier of scikit-learn's kind, with `predict_proba` or `decision_function`."""

    @property
    def classes_(self) -> NDArray: ...


Rival = Classifier | ArrayLike


def _spelt(labels: Sequence) -> list[set[str]]:
    """Each class as a set of its one label, with true and false written as 1 and 0."""
    words = (loose(spelling(label)) for label in labels)
    return [{{"true": "1", "false": "0"}.get(word, word)} for word in words]


def _class_labels(model: Model) -> list[set[str]]:
    """The labels of each of a model's classes, as its training file spelt them if it had one."""
    if model.classes.size > 2:
        return _spelt(model.classes.tolist())
    return [set().union(*_spelt(side)) for side in (model.file_negative, model.file_positive)]


def _class_place(model: Model, target: int, theirs: list[set[str]], had_file: bool) -> int:
    """The place, among `theirs`, of the class that ranker `target` of `model` ranks."""
    ours = _class_labels(model)
    wanted = ours[target - len(model.rankers)]
    for place, labels in enumerate(theirs):
        if labels & wanted:
            return place
    if len(ours) == len(theirs) == 2:
        if ours[0] & theirs[1]:
            return 0
        # `read_dataset` gives 1 and 0 for a file's labels, and one of the two was fitted on those.
        if model.schema.positive and theirs == _MARKS:
            return 1
        if had_file and ours[1] == {"1"}:
            return 1
    known = sorted(set().union(*theirs))[:10]
    raise InputError(
        f"this model ranks the class {', '.join(sorted(wanted))!r}, and the other's classes are "
        f"{known}. Give its scores for that class instead of the model."
    )


def class_scores(model: Model, X: Table | Coded, target: int, n_jobs: int | None = None) -> NDArray:
    """Scores that order the rows as the probability of ranker `target`'s class does."""
    if len(model.rankers) == 1:
        return model.scores(X, n_jobs)[:, 0]
    return model.probabilities(X, n_jobs)[:, target]


def model_scores(other: Model, X: Table | Coded, model: Model, target: int) -> NDArray:
    """The scores that another model of this package gives to the class of ranker `target`."""
    place = _class_place(model, target, _class_labels(other), bool(other.schema.positive))
    if len(other.rankers) > 1:
        return class_scores(other, X, place)
    scores = class_scores(other, X, 0)
    return scores if place == 1 else -scores


def _classifier_scores(other: Classifier, X: Table, model: Model, target: int) -> NDArray:
    method = getattr(other, "predict_proba", None) or getattr(other, "decision_function", None)
    if method is None or not hasattr(other, "classes_"):
        raise InputError(
            f"the other model, {type(other).__name__}, must be a fitted classifier with "
            f"`predict_proba` or `decision_function`."
        )
    place = _class_place(model, target, _spelt(np.asarray(other.classes_).tolist()), False)
    names = list(getattr(other, "feature_names_in_", ()))
    if names and is_frame(X) and set(names) <= set(X.columns):
        X = X[names]
    scores = np.asarray(method(X), np.float64)
    if scores.ndim == 2:
        return scores[:, place]
    return scores if place == 1 else -scores


def rival_scores(other: Rival, X: Table, model: Model, target: int = 0) -> NDArray[np.float64]:
    """One score for each row, which rises with the risk of the class that `model` ranks.

    Parameters
    ----------
    other : estimator or array-like of shape (n_rows,)
        A fitted estimator of this package, any fitted scikit-learn classifier, or the scores.
    X : array, sparse matrix or data frame of shape (n_rows, n_features)
    model : Model
    target : int
        The place of the ranker, if the model has several.

    Returns
    -------
    ndarray of shape (n_rows,)
        NaN where a given score is missing.
    """
    if isinstance(theirs := getattr(other, "model_", None), Model):
        other._fitted()  # type: ignore[union-attr]
        return model_scores(theirs, X, model, target)
    if hasattr(other, "fit"):
        return _classifier_scores(other, X, model, target)  # type: ignore[arg-type]
    n_rows = np.shape(X)[0]
    if np.shape(other) != (n_rows,):  # type: ignore[arg-type]
        raise InputError(
            f"expected a fitted classifier, or a score for each of the {n_rows:,} rows; got "
            f"{type(other).__name__} of shape {np.shape(other)}."  # type: ignore[arg-type]
        )
    try:
        return pd.Series(other).to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"the other model's scores must be numbers: {error}.") from error
