"""Check a model from a file, each array against the others. The kernels check no bounds."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.limits import require_memory
from sparseauc.data.columns import BOOLEAN, DATE, DURATION, EMPTY, IGNORED
from sparseauc.model.features import Features, require
from sparseauc.model.model import Model
from sparseauc.model.ranker import Ranker
from sparseauc.model.schema import Schema

_SCALARS = {
    bool: (bool, int),
    int: (int,),
    float: (float, int),
    str: (str,),
    type(None): (type(None),),
}
_hints = cache(get_type_hints)


def _has_type(value: Any, hint: Any) -> bool:
    """Whether `value` fits an annotation. Of an array's dtype, only the kind counts."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_has_type(value, option) for option in arguments)
    if hint is NDArray or origin in (np.ndarray, NDArray):
        element = arguments and (get_args(arguments[-1]) or arguments)[-1]
        is_stated = isinstance(element, type) and issubclass(element, np.generic)
        kinds = np.dtype(element).kind if is_stated else "biufOUS"
        return isinstance(value, np.ndarray) and value.dtype.kind in kinds
    if origin is list:
        return isinstance(value, list) and all(_has_type(one, arguments[0]) for one in value)
    if origin is dict:
        return isinstance(value, dict) and all(_has_type(v, arguments[1]) for v in value.values())
    if isinstance(hint, type) and issubclass(hint, Features):
        return isinstance(value, hint)
    return isinstance(value, hint if is_dataclass(hint) else _SCALARS.get(hint, object))  # type: ignore[arg-type]


def check_fields(kind: type, members: Mapping[str, Any]) -> None:
    """Check the types and shapes of a part's fields, before it is built."""
    name = kind.__name__
    lengths = {
        "2": 2,
        "n": members.get("n_columns", 0),
        "d": getattr(members.get("scaling"), "size", None),
    }
    for field, value in members.items():
        require(_has_type(value, _hints(kind)[field]), f"{name}.{field} has the wrong type")
        if value is not None and (axes := getattr(kind, "shapes", {}).get(field)):
            require(value.ndim == len(axes), f"{name}.{field} has the wrong number of axes")
            for axis, length in zip(axes, value.shape, strict=True):
                if lengths.get(axis) is None:
                    lengths[axis] = length
                require(length == lengths[axis], f"{name}.{field} has the wrong length")


def _parts(value: Any) -> Iterator[Any]:
    """`value` and all that it holds."""
    yield value
    if is_dataclass(value):
        for spec in fields(value):
            yield from _parts(getattr(value, spec.name))


def check_features(features: Features, width: int) -> None:
    """Raise `ValueError` unless they are finite, and read none but `width` columns."""
    numbers = (part for part in _parts(features) if isinstance(part, np.ndarray | float))
    require(all(np.isfinite(part).all() for part in numbers), "the features hold NaN or infinity")
    features.check(width)


def check_rows(state: Mapping[str, NDArray], prefix: str, width: int) -> int:
    """Check the CSR rows in a solver's state, and count them."""
    data, indices, starts = (state[prefix + name] for name in ("data", "indices", "indptr"))
    require(data.ndim == indices.ndim == starts.ndim == 1, "a solver's rows are misshapen")
    require({indices.dtype.kind, starts.dtype.kind} <= set("iu"), "a solver's rows are mistyped")
    is_whole = starts[0] == 0 and starts[-1] == data.size == indices.size
    is_within = np.all(starts[1:] >= starts[:-1]) and np.all((indices >= 0) & (indices < width))
    require(is_whole and is_within, "a solver's rows do not match their indices")
    return starts.size - 1


def _check_trees(text: bytes) -> None:
    """LightGBM's parser trusts the sizes in its header."""
    sizes = re.search(rb"\ntree_sizes=([\d ]*)\n\n", text)
    end = sizes.end() + sum(map(int, sizes[1].split())) if sizes else 0
    is_whole = text.startswith(b"tree\n") and re.search(rb"\npandas_categorical:.*\n$", text)
    require(is_whole and text[end:].startswith(b"end of trees"), "LightGBM's trees are cut")


def _check_ranker(ranker: Ranker, width: int) -> None:
    check_features(ranker.features, width)
    calibration, state = ranker.calibration, ranker.auxiliary
    numbers: list[Any] = [ranker.weights, calibration.slope, calibration.intercept, *state.values()]
    require(all(np.isfinite(one).all() for one in numbers), "a weight is NaN or infinite")
    require(calibration.slope > 0 and 0 <= calibration.prevalence <= 1, "a bad calibration")
    if ranker.solver is not None:
        from sparseauc.solvers.registry import solver_class

        solver_class(ranker.solver)(**ranker.solver_params)
    if ranker.solver == "LightGBM":
        _check_trees(state["model"].tobytes())
    if ranker.solver == "CAPO":
        shapes = [state[name].shape for name in ("alpha", "width", "vote")]
        expected = [(check_rows(state, "", ranker.features.size),), (1,), (1,)]
        require(shapes == expected and state["width"] > 0, "CAPO's arrays do not match")


def _check_schema(schema: Schema) -> None:
    require(schema.n_columns > 0, "it has no columns")
    require_memory(16 * schema.n_columns, f"Its {schema.n_columns:,} columns", "Is it damaged?")
    for names in (schema.names, schema.headings):
        require(names is None or len(names) == schema.n_columns, "a column lacks its name")
    for j in [
        *schema.levels,
        *(schema.kinds or ()),
        *(schema.spellings or ()),
        *(schema.words or ()),
        *(schema.missing_codes or ()),
    ]:
        require(j == str(int(j)) and 0 <= int(j) < schema.n_columns, f"it has no column {j}")
    kinds = set((schema.kinds or {}).values()) - {BOOLEAN, DATE, DURATION, EMPTY, IGNORED}
    require(not kinds and schema.weight_unit > 0, "a column's kind or the weights' unit is wrong")


def check_model(model: Model) -> None:
    """Raise `ValueError` unless the parts fit together. Each has passed `check_fields`."""
    require(isinstance(model, Model), "it holds no model")
    _check_schema(model.schema)
    classes, n_rankers = model.classes, len(model.rankers)
    is_ranked = classes.shape == (max(2, n_rankers),) and n_rankers not in (0, 2)
    require(is_ranked and len(set(classes.tolist())) == classes.size, "the classes do not match")
    for ranker in model.rankers:
        _check_ranker(ranker, model.schema.width)
    if profile := model.profile:
        is_within = np.all((profile.inputs >= 0) & (profile.inputs < model.inputs.size))
        require(is_within and len(profile.means) == n_rankers, "the counts lack their inputs")
    if model.importances is not None:
        require(model.importances.shape == model.inputs.shape, "an input lacks its importance")


def check_table(columns: Mapping[str, NDArray] | None) -> None:
    """Raise `ValueError` unless the arrays of a table of results have one length."""
    shapes = {np.shape(column) for column in (columns or {}).values()}
    require(len(shapes) <= 1 and all(len(s) == 1 for s in shapes), "its results are misshapen")
