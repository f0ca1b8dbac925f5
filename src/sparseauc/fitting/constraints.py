"""What a user asks of the raw columns: a budget, some that must enter, directions, and codes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import InputError, unknown_name
from sparseauc.data.columns import CATEGORY
from sparseauc.model.schema import Schema

_SLACK = 1 + 1e-9  # so that costs of 0.1 and 0.2 fit a budget of 0.3


def position(names: list[str], column: object, parameter: str) -> int:
    """Where among `names` a column is, given its name or else its position."""
    if str(column) in names:
        return names.index(str(column))
    if isinstance(column, Integral) and 0 <= int(column) < len(names):
        return int(column)
    raise InputError(f"`{parameter}`: {unknown_name('column', str(column), names)}"[:600])


def _by_column(schema: Schema, given: Any, parameter: str, default: float) -> NDArray[np.float64]:
    """A value for each column, from a mapping of some or a sequence of all."""
    names, values = schema.input_names(), np.full(schema.n_columns, default, float)
    if given is not None and not hasattr(given, "items"):
        if len(given) != values.size:
            raise InputError(f"`{parameter}` has {len(given)} values for {values.size} columns.")
        given = dict(zip(names, given, strict=True))
    for column, value in () if given is None else given.items():
        if not isinstance(value, Real) or not np.isfinite(float(value)):
            raise InputError(f"`{parameter}`: column {column!r} has {value!r}, not a number.")
        values[position(names, column, parameter)] = value
    return values


def _specials(schema: Schema, given: Any) -> NDArray[np.object_]:
    """Each column's codes, from a list for all, a mapping of some, or a list for each."""
    names, specials = schema.input_names(), np.full(schema.n_columns, None)
    if given is None:
        return specials
    if hasattr(given, "items"):
        lists = {
            position(names, column, "special_values"): values for column, values in given.items()
        }
        is_category = schema.of_kind(CATEGORY)
        if wrong := [names[j] for j in lists if is_category[j]]:
            raise InputError(f"`special_values`: column {wrong[0]!r} holds categories.")
    elif np.isscalar(given) or all(map(np.isscalar, given)):
        lists = dict.fromkeys(range(specials.size), given)
    elif len(given) == specials.size:
        lists = {
            j: values for j, values in enumerate(given) if values is not None and np.size(values)
        }
    else:
        raise InputError(f"`special_values` has {len(given)} lists for {specials.size} columns.")
    for j, values in lists.items():
        codes = [values] if np.isscalar(values) or values is None else list(values)
        if not all(isinstance(code, Real) and abs(float(code)) < 1e38 for code in codes):
            raise InputError(f"`special_values` must hold finite numbers; got {values!r}.")
        specials[j] = np.unique(np.array(codes, np.float64))
    return specials


@dataclass(frozen=True)
class Constraints:
    """Arrays with an entry for each raw column."""

    costs: NDArray[np.float64]
    budget: float  # of the costs of the columns that a model reads; infinite if there is none
    required: NDArray[np.bool_]
    signs: NDArray[np.int8]  # 1 where the score must never fall as the column rises; -1; or 0
    specials: NDArray[np.object_]  # declared codes, or None; an empty array forbids any

    @classmethod
    def of(
        cls,
        schema: Schema,
        max_inputs: float | None = None,
        required: Iterable[str | int] | str = (),
        input_costs: Mapping[Any, float] | None = None,
        monotonic_cst: Mapping[Any, int] | None = None,
        special_values: Any = None,
        by_order: bool = False,
    ) -> Self:
        """From the estimators' parameters of the same names, checked against the columns."""
        names, forced = schema.input_names(), np.zeros(schema.n_columns, bool)
        for column in [required] if isinstance(required, str) else required:
            forced[position(names, column, "required")] = True
        costs = _by_column(schema, input_costs, "input_costs", 1)
        signs = _by_column(schema, monotonic_cst, "monotonic_cst", 0)
        is_category = np.isin(np.arange(signs.size), list(map(int, schema.levels)))
        if by_order:
            is_category[list(map(int, schema.orders or ()))] = False
        faults = {
            "`input_costs`: column {!r} has a negative cost.": costs < 0,
            "`monotonic_cst`: column {!r} needs 1, -1 or 0.": ~np.isin(signs, (-1, 0, 1)),
            "`monotonic_cst`: column {!r} holds categories, which have no order.": is_category
            & (signs != 0),
        }
        for message, wrong in faults.items():
            if wrong.any():
                raise InputError(message.format(names[wrong.argmax()]))
        if input_costs is not None and max_inputs is None:
            raise InputError("`input_costs` needs a budget: set `max_inputs` to the total allowed.")
        self = cls(
            costs,
            float(max_inputs or np.inf),
            forced,
            signs.astype(np.int8),
            _specials(schema, special_values),
        )
        if (least := costs[forced].sum() if forced.any() else costs.min()) > self.budget * _SLACK:
            what = "the `required` columns need" if forced.any() else "the cheapest column needs"
            raise InputError(f"max_inputs = {max_inputs}, but {what} {least:g}.")
        return self

    def take(self, inputs: NDArray[np.intp]) -> Self:
        """The constraints on the columns `inputs`, once they are chosen and the budget is spent."""
        return type(self)(
            self.costs[inputs],
            np.inf,
            self.required[inputs],
            self.signs[inputs],
            self.specials[inputs],
        )

    def affordable(self, chosen: list[int]) -> NDArray[np.bool_]:
        """The further columns that the budget allows, each on its own, beside those `chosen`."""
        fits = self.costs[chosen].sum() + self.costs <= self.budget * _SLACK
        fits[chosen] = False
        return fits
