"""`evaluate`: a fitted model, and the AUC that new rows will give it."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from sparseauc.core.arrays import TableLike
from sparseauc.core.errors import InputError, unknown_name
from sparseauc.data.columns import match_name
from sparseauc.data.reading import as_list
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.evaluation.cohort import Plan, make_cohort
from sparseauc.evaluation.result import Evaluation, evaluated, noted_warnings
from sparseauc.evaluation.tables import table_rows
from sparseauc.families.cards.edited import EditedCard, card_of_lines
from sparseauc.fitting.constraints import position


def _check(estimator: Any, cv: Any, budget: Any, test_share: Any, random_state: Any) -> None:
    if not isinstance(estimator, BaseSparseAUC):
        raise InputError(
            f"`estimator` must be a SparseAUCClassifier, a SparseAUCClassifierCV or a Scorecard; "
            f"got {estimator!r:.80}."
        )
    if not (cv is None or (isinstance(cv, Integral) and int(cv) >= 2)):
        raise InputError(f"`cv` is a number of folds, at least 2; got {cv!r:.80}.")
    if not (isinstance(random_state, Integral) and int(random_state) >= 0):
        raise InputError(f"`random_state` must be a whole number from 0; got {random_state!r}.")
    for name, share in (("budget", 0.5 if budget is None else budget), ("test_share", test_share)):
        if not (isinstance(share, Real) and 0 < float(share) < 1):
            raise InputError(f"`{name}` is a share between 0 and 1, such as 0.05; got {share!r}.")
    estimator_cv = getattr(estimator, "cv", None)
    if not (isinstance(estimator_cv, Integral | None) or hasattr(estimator_cv, "split")):
        raise InputError(
            "the estimator's `cv` lists row numbers, which would include the held-out rows. "
            "Give it a number of folds or a splitter."
        )


def _name_constraints(estimator: BaseSparseAUC, names: list[str]) -> None:
    """Refer to columns by name, since their positions move when others are set aside."""
    params = estimator.get_params()
    if params["required"] is not None:
        required = as_list(params["required"])
        estimator.set_params(required=[names[position(names, c, "required")] for c in required])
    for parameter in ("input_costs", "monotonic_cst", "special_values"):
        given = params[parameter]
        if given is None or np.isscalar(given):
            continue
        if not hasattr(given, "items"):
            if parameter == "special_values" and all(map(np.isscalar, given)):
                continue  # one list for every column
            if len(given) != len(names):
                raise InputError(f"`{parameter}` has {len(given)} values for {len(names)} columns.")
            default = {"input_costs": 1, "monotonic_cst": 0}.get(parameter)
            given = {
                name: value
                for name, value in zip(names, given, strict=True)
                if (value != default if np.isscalar(value) else bool(value and len(value)))
            }
        named = {names[position(names, c, parameter)]: value for c, value in given.items()}
        estimator.set_params(**{parameter: named or None})


def given_card(estimator: BaseSparseAUC) -> EditedCard | None:
    """The card whose points an estimator keeps through a fit, if there is one."""
    lines = getattr(estimator, "card", None)
    return None if lines is None else card_of_lines(lines)


def needed_columns(estimator: BaseSparseAUC) -> list[str]:
    """The columns that an estimator's parameters name as inputs, which therefore are no ids."""
    params = estimator.get_params()
    signs = params["monotonic_cst"] if hasattr(params["monotonic_cst"], "items") else {}
    card = given_card(estimator)
    return list(map(str, [*as_list(params["required"]), *signs, *(card.inputs if card else ())]))


def refuse_as_inputs(names: Sequence[str], needed: Sequence[str], role: str) -> None:
    """Refuse columns that have a `role` which keeps them out of a model that needs them."""
    for name in names:
        if match_name(name, needed):
            raise InputError(f"column {name!r} is {role}, so the model cannot have it as an input.")


def evaluate(
    estimator: BaseSparseAUC,
    X: TableLike,
    y: ArrayLike | str,
    groups: ArrayLike | str | None = None,
    time: ArrayLike | str | None = None,
    sample_weight: ArrayLike | str | None = None,
    cv: int | None = None,
    *,
    id: ArrayLike | str | None = None,
    protected: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    budget: float | None = None,
    test_share: float = 0.2,
    all_rows: bool = False,
    random_state: int = 0,
) -> Evaluation:
    """Fit a model, and measure it on held-out rows that stand for new ones.

    The test rows are the latest ones if there is a `time`, whole groups if there are `groups`, and
    else a stratified sample. Ids and copied rows are detected, and are never split between training
    and test. If the test rows would be too few, the model is cross-validated instead. The command
    `sparseauc fit` does the same.

    Each of `y`, `groups`, `time`, `sample_weight` and `id` is either a value for each row or the
    name of a column of `X`. Such a column is not used as an input.

    Parameters
    ----------
    estimator : SparseAUCClassifier, SparseAUCClassifierCV or Scorecard
        The estimator to clone and fit. If it validates and its own `cv` is None, it uses three
        folds.
    X : data frame, array-like, sparse matrix or Dask frame
        Raw columns. A large Dask frame is sampled, as it is by `fit`.
    y : array-like of shape (n_samples,) or str
        The labels, of two classes. Rows with a missing label, or a word such as "pending", are left
        out.
    groups : array-like of shape (n_samples,) or str, optional
        Rows that share a value, such as the visits of a patient, are not independent.
    time : array-like of shape (n_samples,) or str, optional
        When each row arose, as dates, periods or numbers.
    sample_weight : array-like of shape (n_samples,) or str, optional
        How many rows of the population each row stands for.
    cv : int, optional
        Measure by repeated cross-validation with this many folds, and fit on all the rows.
    id : array-like of shape (n_samples,) or str, optional
        The name of each row. Where names repeat and there are no `groups`, they are the groups.
    protected : str or sequence of str, default=()
        Protected attributes. They are kept out of the model, and the report compares their levels.
    keep : str or sequence of str, default=()
        Inputs that must not be taken for ids, such as shops that will return.
    budget : float, optional
        The share of the population to alert on, such as 0.05. It sets the model's `threshold`.
    test_share : float, default=0.2
        The share of the rows to hold out.
    all_rows : bool, default=False
        Whether to fit the model again on all the rows after measuring it.
    random_state : int, default=0
        The seed of the split. It also seeds an estimator that has no `random_state` of its own.

    Returns
    -------
    Evaluation
        With the fitted `model`, the held-out `auc` and its interval, and `report(path)`.

    Warns
    -----
    IdWarning
        If a column is left out because it is an id.
    LeakWarning
        If one column alone predicts the label almost perfectly.
    UnlabelledWarning
        If rows are left out because they have no label.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sparseauc import Scorecard, evaluate
    >>> rows = load_breast_cancer(as_frame=True).frame
    >>> result = evaluate(Scorecard(3), rows, "target")
    >>> 0.9 < result.auc.low < result.auc.value, result.model.model_.roles.label
    (True, 'target')
    """
    _check(estimator, cv, budget, test_share, random_state)
    estimator = clone(estimator)
    if estimator.random_state is None:
        estimator.set_params(random_state=random_state)
    given = {"y": y, "id": id, "groups": groups, "time": time, "sample_weight": sample_weight}
    hidden, kept = (list(map(str, as_list(names))) for names in (protected, keep))
    with noted_warnings() as cautions:
        card = given_card(estimator)
        rows, names = table_rows(
            X, given, hidden, estimator.pos_label, card.positive if card else (), random_state
        )
        refuse_as_inputs(hidden, needed_columns(estimator), "protected")
        for name in kept:
            if not match_name(name, names):
                raise InputError(f"`keep`: {unknown_name('column', name, names)}"[:600])
        if names:
            _name_constraints(estimator, names)
        plan = Plan(test_share, cv, random_state, [*kept, *needed_columns(estimator)])
        cohort = make_cohort(rows, plan)
    return evaluated(estimator, cohort, budget, all_rows, cautions)
