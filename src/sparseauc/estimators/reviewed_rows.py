"""From the arguments of `report` to the checked rows of a `Review`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import DataFrameLike, Frame, Table, is_dask
from sparseauc.core.errors import DriftWarning, InputError, silenced
from sparseauc.data.columns import match_name
from sparseauc.data.frames import column_at, distinct_values
from sparseauc.data.identity import group_codes
from sparseauc.data.labels import spelling, unlabelled_text
from sparseauc.deploy.review import AllRows, Review
from sparseauc.deploy.segments import named_column
from sparseauc.deploy.tally import RawLevels
from sparseauc.estimators.labels import as_weights
from sparseauc.estimators.rivals import Rival, rival_scores
from sparseauc.model.labels import labelled_rows
from sparseauc.model.model import Coded, Model
from sparseauc.model.schema import as_table, is_frame
from sparseauc.sharding.gathering import in_memory

Columns = str | Sequence[str] | ArrayLike | DataFrameLike | Mapping[str, ArrayLike]


def _vector(X: Table, given: Any, name: str, n_rows: int) -> pd.Series:
    """The column of X that `given` names, or else its own values, checked."""
    if isinstance(given, str):
        if not is_frame(table := as_table(X)):
            raise InputError(f"X has no named columns, such as {given!r}. Pass the values instead.")
        return named_column(table, given)
    if np.shape(given) != (n_rows,):
        raise InputError(f"{name} has shape {np.shape(given)}; expected ({n_rows},).")
    return pd.Series(given)


def as_groups(groups: ArrayLike | None, n_rows: int) -> NDArray | None:
    """A number for each row's group, or None."""
    if groups is None:
        return None
    if np.shape(groups) != (n_rows,):
        raise InputError(f"groups has shape {np.shape(groups)}; expected ({n_rows},).")
    return group_codes(pd.Series(groups))


def _headings(X: Table) -> list[str]:
    if is_dask(X):
        return list(map(str, getattr(X, "columns", ())))
    return list(map(str, table.columns)) if is_frame(table := as_table(X)) else []


def _by_name(given: Columns | None, X: Table, unnamed: str) -> dict[str, Any]:
    """Each column by its name: either its values, or its heading in X."""
    if given is None:
        return {}
    if isinstance(given, str):
        return {given: given}
    if isinstance(given, Mapping):
        return {str(name): values for name, values in given.items()}
    if hasattr(given, "columns"):
        frame: Frame = given
        return {str(name): frame[name] for name in frame.columns}
    if isinstance(given, list | tuple):
        are_headings = all(match_name(str(name), _headings(X)) for name in given[:100])
        if is_dask(X) or are_headings or len(given) != np.shape(X)[0]:
            return {str(name): str(name) for name in given}
    return {str(getattr(given, "name", None) or unnamed): given}


def _named_rival(against: Rival | str | Mapping[str, Rival] | None) -> tuple[str, Any]:
    if isinstance(against, Mapping):
        if len(against) != 1:
            raise InputError(f"`against` names one other model; got {len(against)}.")
        ((name, other),) = against.items()
        return str(name), other
    if isinstance(against, str):
        return against, against
    return str(getattr(against, "name", None) or "the other model"), against


def _raw_levels(model: Model, X: Table) -> RawLevels:
    """The categories as X has them, so that a level which training never saw can be named."""
    levels = model.narrowed.schema.levels
    if not levels or isinstance(X, Coded) or not is_frame(table := as_table(X)):
        return {}
    places = model.schema.places(table, model.inputs, "the model")
    return {int(j): distinct_values(column_at(table, places[int(j)])) for j in levels}


def _outcome(model: Model, target: int) -> str:
    """Such as "is_fraud = 1", or "class 1" if the labels had no name."""
    labels = model.file_positive or [spelling(model.classes.tolist()[target])]
    name = model.roles.label or model.schema.label
    return f"{name} = {' or '.join(labels)}" if name else f"class {' or '.join(labels)}"


def _input_cautions(model: Model, by: Mapping, protected: Mapping) -> list[str]:
    """A breakdown by an input could pass for a check on a column that the model never sees."""
    cautions = []
    for name in protected | by:  # type: ignore[operator]
        if match_name(name, model.input_names):
            kind = "is protected, but it is" if name in protected else "is itself"
            cautions.append(
                f"{name} {kind} an input of the model, so it moves the scores and can be given as "
                f"a reason. To keep it out, fit with it as a protected column."
            )
    return cautions


def reviewed(
    model: Model,
    target: int,
    X: Table,
    y: ArrayLike | None,
    *,
    threshold: float | None,
    n_jobs: int | None,
    groups: ArrayLike | None,
    sample_weight: ArrayLike | None,
    by: Columns | None,
    value: str | ArrayLike | None,
    protected: Columns | None,
    against: Rival | str | Mapping[str, Rival] | None,
) -> Review:
    """Score the rows, and set those without a label apart. The arguments are those of `report`."""
    if protected is None:
        stored = model.roles.protected or ()
        protected = {name: name for name in stored if match_name(name, _headings(X))}
    by, protected = _by_name(by, X, "segment"), _by_name(protected, X, "the protected column")
    rival_name, rival = _named_rival(against)
    given = {"y": y, "groups": groups, "sample_weight": sample_weight, "value": value}
    given |= {f"by {name}": column for name, column in by.items()}
    given |= {f"protected {name}": column for name, column in protected.items()}
    X, given = in_memory(X, given if hasattr(rival, "fit") else given | {"against": rival})

    with silenced(DriftWarning):  # the page has a section on it
        coded = model.read(X)
        n_rows, rival = coded.values.shape[0], given.pop("against", rival)
        if rival is not None:
            rival = _vector(X, rival, "against", n_rows) if isinstance(rival, str) else rival
            rival = rival_scores(rival, X, model, target)
    weights = as_weights(given.pop("sample_weight"), n_rows)
    columns = {
        name: _vector(
            X, np.ravel(values) if np.shape(values) == (n_rows, 1) else values, name, n_rows
        )
        for name, values in given.items()
        if values is not None
    }
    if "value" in columns and columns["value"].dtype.kind not in "iuf":
        raise InputError(f"`value` must hold numbers; it has {columns['value'].iloc[0]!r}.")

    codes = as_groups(columns.get("groups"), n_rows)
    all_rows = AllRows(coded, weights, codes, _raw_levels(model, X))
    kept, positive, unlabelled = np.ones(n_rows, bool), None, ""
    outcome, cautions = _outcome(model, target), _input_cautions(model, by, protected)
    if "y" in columns:
        labelled = labelled_rows(columns["y"], model)
        left_out = unlabelled_text(labelled.left_out, n_rows)
        kept = labelled.rows
        positive = np.asarray(labelled.places == (target if threshold is None else 1))
        counted = positive if weights is None else positive[weights[kept] > 0]
        if not 0 < counted.sum() < counted.size:
            cause = f"{left_out}, and " if labelled.left_out else ""
            raise InputError(f"{cause}measures need rows with {outcome} and others; pass y=None.")
        if labelled.left_out:
            coded, unlabelled = Coded(coded.values[kept]), left_out

    probabilities = model.probabilities(coded, n_jobs)
    risks = probabilities[:, target if threshold is None else 1]
    if threshold is None:
        alerts = model.log_odds(coded, n_jobs).argmax(axis=1) == target
    else:
        alerts = risks > threshold
    columns = {name: column[kept] for name, column in columns.items()}
    amounts = columns.get("value")
    return Review(
        model,
        target,
        coded,
        facts={},
        outcome=outcome,
        probabilities=risks,
        threshold=threshold,
        alerts=alerts,
        all_rows=all_rows,
        positive=positive,
        weights=None if weights is None else weights[kept],
        groups=None if codes is None else codes[kept],
        value=None if amounts is None else amounts.to_numpy(float, na_value=np.nan),
        by={name: columns[f"by {name}"] for name in by},
        protected={name: columns[f"protected {name}"] for name in protected},
        against=None if rival is None else (rival_name, rival[kept]),
        unlabelled=unlabelled,
        cautions=cautions,
    )
