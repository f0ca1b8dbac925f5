"""The arguments of `evaluate` as `Rows`: from a frame, an array or a Dask frame."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Table, is_dask
from sparseauc.core.errors import InputError, unknown_name
from sparseauc.data.columns import match_name
from sparseauc.data.frames import with_words_missing
from sparseauc.estimators.labels import as_labels, as_weights, marked_pos_label, ranked_classes
from sparseauc.evaluation.holdout import Strata
from sparseauc.evaluation.role_columns import RoleColumn, repeated_ids
from sparseauc.evaluation.rows import Rows, Sampled
from sparseauc.families.cards.matching import label_among
from sparseauc.fitting.sample import Origin
from sparseauc.model.labels import labelled_rows
from sparseauc.model.roles import Roles
from sparseauc.model.schema import as_table, is_frame, take_rows

_ROLES = {"y": "label", "id": "id", "groups": "group", "time": "time", "sample_weight": "weight"}


def _heading(X: Table, name: str, argument: str) -> Any:
    """The heading of the column of X that a name means."""
    if not hasattr(X, "columns"):
        raise InputError(f"`{argument}` names the column {name!r}, but X has no named columns.")
    headings = {str(heading): heading for heading in X.columns}
    if (matched := match_name(name, headings)) is None:
        raise InputError(f"`{argument}`: {unknown_name('column', name, headings)}"[:600])
    return headings[matched]


def _name_of(values: Any) -> str | None:
    name = getattr(values, "name", None) if hasattr(values, "to_frame") else None
    return None if name is None else str(name)


def _restates(X: Table, values: Any) -> bool:
    """Whether a series that was given for a role is one of the columns of X, by its name."""
    name = _name_of(values)
    if name is None or name not in getattr(X, "columns", ()):
        return False
    return is_dask(X) or pd.Series(values.array).equals(pd.Series(X[name].array))


def _taken_out(
    X: Table, given: Mapping[str, Any], protected: Sequence[str]
) -> tuple[Table, dict[str, Any], Roles]:
    """X without the columns that have a role, the values of each role, and their names."""
    values, headings = dict(given), []
    for argument, value in given.items():
        if isinstance(value, str):
            headings.append(heading := _heading(X, value, argument))
            values[argument] = X[heading]
        elif _restates(X, value):
            headings.append(value.name)
    hidden = [_heading(X, name, "protected") for name in protected]
    roles = Roles(
        **{role: _name_of(values[argument]) for argument, role in _ROLES.items()},  # type: ignore[arg-type]
        protected=list(map(str, hidden)) or None,
    )
    values |= {f"protected {heading}": X[heading] for heading in hidden}
    if headings or hidden:
        X = X.drop(columns=list(dict.fromkeys([*headings, *hidden])))
    return X, values, roles


def _series(argument: str, values: Any, n_rows: int) -> pd.Series:
    if np.shape(values) != (n_rows,):
        raise InputError(f"{argument} has shape {np.shape(values)}; expected ({n_rows},).")
    return pd.Series(values).reset_index(drop=True)


def _sampled(origin: Origin, positive: NDArray, weights: NDArray) -> Sampled:
    def origin_of(which: NDArray) -> Origin:
        """A further pass over the source cannot tell the rows of a part of the sample."""
        return origin if which.size == positive.size else origin._replace(total=None)

    return Sampled(np.rint(np.bincount(positive, weights, 2)).astype(np.int64), origin_of)


def table_rows(
    X: Table,
    given: Mapping[str, Any],
    protected: Sequence[str],
    pos_label: Any,
    likely_positive: Sequence[str],
    seed: int,
) -> tuple[Rows, list[str]]:
    """Check the rows and their roles, and leave out those without a label.

    Parameters
    ----------
    X : data frame, array, sparse matrix or Dask frame
    given : mapping
        For each of "y", "id", "groups", "time" and "sample_weight": values, a name or None.
    protected : sequence of str
    pos_label : label or None
    likely_positive : sequence of str
        Without a `pos_label`: the spellings of the positive class, such as a card states them.
    seed : int
        For the sample of a large Dask frame.

    Returns
    -------
    rows : Rows
    names : list of str
        The headings that X had, if any.
    """
    if given["y"] is None:
        raise InputError("y must be the labels, or the name of their column; got None.")
    X = X if is_dask(X) else as_table(X)
    names = list(map(str, getattr(X, "columns", ())))
    (X, values, roles), origin = _taken_out(X, given, protected), None
    if is_dask(X):
        from sparseauc.sharding.frames import gathered

        X, values, origin = gathered(X, values, seed, pos_label)
    X = with_words_missing(X) if is_frame(X := as_table(X)) else X
    n_rows = X.shape[0]
    values["sample_weight"] = as_weights(values["sample_weight"], n_rows)
    if np.shape(values["y"]) == (n_rows, 1):
        values["y"] = np.ravel(values["y"])
    columns = {
        key: _series(key, value, n_rows) for key, value in values.items() if value is not None
    }
    labelled = labelled_rows(columns["y"], positive=pos_label)
    if not labelled.rows.any():
        raise InputError("no row has a label in y.")
    labelled.warn()
    positions = np.flatnonzero(labelled.rows)
    if positions.size < n_rows:
        X = take_rows(X, positions)
        columns = {key: column.iloc[positions] for key, column in columns.items()}

    def role(argument: str) -> RoleColumn:
        return RoleColumn(columns[argument], argument, lambda at: f"at position {positions[at]}")

    y = as_labels(columns["y"], positions.size)
    weights = columns["sample_weight"].to_numpy() if "sample_weight" in columns else None
    if (n_classes := np.unique(y).size) > 2:
        raise InputError(
            f"evaluate needs two classes, and y has {n_classes:,}. Pass `y == label` to rank one "
            f"of them against the rest."
        )
    if pos_label is None and likely_positive:
        pos_label = label_among(X, y, likely_positive)
    classes = ranked_classes(y, weights, marked_pos_label(X, y, pos_label), guess=False)
    groups = repeated_ids(columns["id"]) if "id" in columns else None
    if "groups" in columns:
        groups = role("groups").groups()
    elif groups is not None:
        roles = replace(roles, group=roles.id)
    strata = Strata(y == classes[1], role("time").times() if "time" in columns else None, groups)
    shown = {getattr(roles, role): key for key, role in _ROLES.items() if getattr(roles, role)}
    shown |= {name: f"protected {name}" for name in roles.protected or ()}
    aside = pd.DataFrame(
        {name: columns[key].array for name, key in shown.items()}, np.arange(positions.size)
    )
    sampled = None
    if origin is not None and weights is not None:
        sampled = _sampled(origin, strata.positive, weights)
    return Rows(X, strata, classes, positions, roles, weights, aside, sampled=sampled), names
