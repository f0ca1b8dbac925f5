"""The types of the estimators' parameters, and the checks of their values."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from math import inf
from numbers import Integral, Real
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from sparseauc.core.errors import InputError
from sparseauc.families.registry import KERNELS


class Splitter(Protocol):
    """A cross-validator of scikit-learn's kind, such as `StratifiedKFold`."""

    def split(self, X: Any, y: Any, groups: Any) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


Folds = int | Splitter | Iterable[tuple[ArrayLike, ArrayLike]]
Signs = Mapping[str, int] | Mapping[int, int] | ArrayLike
SpecialValues = Mapping[str, ArrayLike] | Mapping[int, ArrayLike] | Sequence[ArrayLike] | ArrayLike

Rule = tuple[Callable[[Any], bool], str]


def _whole(least: float) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, Integral) and float(value) >= least


def _between(low: float, high: float) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, Real) and low < float(value) < high


def _is_listed(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _is_base(value: Any) -> bool:
    is_pair = _is_listed(value) and len(value) == 2
    return is_pair and _between(-inf, inf)(value[0]) and _between(0, inf)(value[1])


_TRUTH: Rule = (
    lambda value: isinstance(value, Integral | np.bool_) and value in (0, 1),
    "a boolean",
)
_COUNT: Rule = (_whole(1), "a whole number of at least 1")
_POSITIVE: Rule = (_between(0, inf), "a positive number")
_BY_COLUMN: Rule = (_is_listed, "a dict or a list")
_RULES: dict[str, Rule] = {
    "k": _COUNT,
    "kernel": (
        lambda value: isinstance(value, str) and value in KERNELS,
        f"one of {list(KERNELS)}",
    ),
    "solver": (lambda value: isinstance(value, str), "a name"),
    "solver_params": (lambda value: isinstance(value, dict), "a dict"),
    "ridge": (lambda value: _between(0, inf)(value) or value == 0, "a number of at least 0"),
    "refit": _TRUTH,
    "bandwidth": (lambda value: _between(0, inf)(value) or value == inf, "a positive number"),
    "n_components": _COUNT,
    "threshold": (_between(0, 1), "a probability between 0 and 1"),
    "random_state": (
        lambda value: _whole(0)(value) or isinstance(value, np.random.RandomState),
        "a whole number of at least 0, or a RandomState",
    ),
    "n_jobs": (_whole(-inf), "a whole number"),
    "max_inputs": _POSITIVE,
    "required": (lambda value: hasattr(value, "__len__"), "a list of columns"),
    "input_costs": _BY_COLUMN,
    "monotonic_cst": _BY_COLUMN,
    "special_values": (
        lambda value: _is_listed(value) or isinstance(value, Real),
        "a list or a dict",
    ),
    "gaps": (
        lambda value: isinstance(value, str) and value in ("own", "neutral"),
        "'own' or 'neutral'",
    ),
    "pairs": _TRUTH,
    "verbose": (_whole(0), "a whole number of at least 0"),
    "cv": (
        lambda value: (
            _whole(2)(value)
            or not isinstance(value, str)
            and (hasattr(value, "split") or hasattr(value, "__iter__"))
        ),
        "a number of folds from 2, a splitter, or a list of splits",
    ),
    "one_standard_error": _TRUTH,
    "max_points": (
        lambda value: _whole(1)(value) and value <= 10_000,
        "a whole number from 1 to 10,000",
    ),
    "min_share": (lambda value: _between(0, 0.5)(value) or value == 0, "a share from 0 to 0.5"),
    "pdo": _POSITIVE,
    "base": (_is_base, "a pair of points and positive odds, such as (600, 50)"),
}


_signature: Callable[[type], inspect.Signature] = cache(inspect.signature)


def defaults(estimator: object) -> dict[str, Any]:
    """The default of each parameter that has one."""
    parameters = _signature(type(estimator)).parameters.values()
    return {
        parameter.name: parameter.default
        for parameter in parameters
        if parameter.default is not parameter.empty
    }


def given_parameters(estimator: Any, lists: Collection[str] = ()) -> dict[str, Any]:
    """The parameters that were set, each checked. Those in `lists` may hold several values."""
    given = {}
    for name, default in defaults(estimator).items():
        value = getattr(estimator, name)
        if value is default or (np.isscalar(value) and value == default):
            continue
        holds, wanted = _RULES.get(name, (lambda _: True, ""))
        if not (name in lists and _is_listed(value)) and not np.all(holds(value)):
            owner = type(estimator).__name__
            raise InputError(f"The {name!r} parameter of {owner} must be {wanted}; got {value!r}.")
        if not _is_listed(value) or name in (*lists, "special_values") or len(value):
            given[name] = value
    return given
