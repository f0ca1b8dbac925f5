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
from sparseauc.data.columns import BOOLEAN, DATE, DURATION, EMPTY
from sparseauc.families.cosines.projections import Projections
from sparseauc.families.linear.scaling import Scaling
from sparseauc.families.linear.streaming import MomentStream, Stream
from sparseauc.fitting.settings import Settings
from sparseauc.model.features import Features
from sparseauc.model.model import Model
from sparseauc.model.ranker import Ranker
from sparseauc.model.schema import Schema
from sparseauc.solvers.base import State, StreamingSolver
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.registry import solver_class

# The axes of each part's arrays. Those of one letter have one length; a digit is the length.
_AXES = {
    "ClassMoments": {"counts": "2", "means": "2d", "scatters": "2dd"},
    "ColumnStats": dict.fromkeys(("present", "missing", "nonzero", "mean", "squares"), "d"),
    "Learner": {"counts": "2", "sums": "2d", "spread": "2"},
    "Projections": {"groups": "d", "directions": "d"},
    "RandomFeatures": {"frequencies": "kd", "phases": "k", "index": "k"},
    "Ranker": {"weights": "k", "losses": "k"},
    "Scaling": dict.fromkeys(("source", "is_flag", "fill", "centre", "scale"), "d"),
    "Schema": dict.fromkeys(("low", "high", "gaps", "unseen"), "n"),
}
_SCALARS = {
    bool: (bool, int),
    int: (int,),
    float: (float, int),
    str: (str,),
    type(None): (type(None),),
}
_hints = cache(get_type_hints)


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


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
    if hint is Features:
        return is_dataclass(value) and hasattr(value, "rebased")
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
        _require(_has_type(value, _hints(kind)[field]), f"{name}.{field} has the wrong type")
        if value is not None and (axes := _AXES.get(name, {}).get(field)):
            _require(value.ndim == len(axes), f"{name}.{field} has the wrong number of axes")
            for axis, length in zip(axes, value.shape, strict=True):
                if lengths.get(axis) is None:
                    lengths[axis] = length
                _require(length == lengths[axis], f"{name}.{field} has the wrong length")


def _parts(value: Any) -> Iterator[Any]:
    """`value` and all that it holds."""
    yield value
    if is_dataclass(value):
        for spec in fields(value):
            yield from _parts(getattr(value, spec.name))


def _check_features(features: Features, width: int) -> None:
    for part in _parts(features):
        if isinstance(part, np.ndarray | float):
            _require(np.isfinite(part).all(), "the features hold NaN or infinity")
        elif isinstance(part, Scaling):
            _require(np.all((part.source >= 0) & (part.scale > 0)), "a scaling is out of range")
        elif isinstance(part, Projections):
            is_gapless = np.array_equal(
                np.unique(part.groups), np.arange(part.groups.size)[: part.size]
            )
            _require(is_gapless and part.length >= 0, "the linear terms are out of range")
        _require(
            getattr(part, "sigma", 1) > 0 < getattr(part, "n_drawn", 1), "σ or D is not positive"
        )
    read = (features.scaling if isinstance(features, Projections) else features).columns()
    for part in (getattr(features, "inputs", None), features):  # inputs that no term reads count
        if isinstance(scaling := getattr(part, "scaling", None), Scaling):
            read = scaling.source
    _require(np.all((read >= 0) & (read < width)), f"a feature reads beyond the {width} columns")  # type: ignore[operator]


def _check_rows(state: State, prefix: str, width: int) -> int:
    """Check the CSR rows in a solver's state, and count them."""
    data, indices, starts = (state[prefix + name] for name in ("data", "indices", "indptr"))
    _require(data.ndim == indices.ndim == starts.ndim == 1, "a solver's rows are misshapen")
    _require({indices.dtype.kind, starts.dtype.kind} <= set("iu"), "a solver's rows are mistyped")
    is_whole = starts[0] == 0 and starts[-1] == data.size == indices.size
    is_within = np.all(starts[1:] >= starts[:-1]) and np.all((indices >= 0) & (indices < width))
    _require(is_whole and is_within, "a solver's rows do not match their indices")
    return starts.size - 1


def _check_trees(text: bytes) -> None:
    """LightGBM's parser trusts the sizes in its header."""
    sizes = re.search(rb"\ntree_sizes=([\d ]*)\n\n", text)
    end = sizes.end() + sum(map(int, sizes[1].split())) if sizes else 0
    is_whole = text.startswith(b"tree\n") and re.search(rb"\npandas_categorical:.*\n$", text)
    _require(is_whole and text[end:].startswith(b"end of trees"), "LightGBM's trees are cut")


def _check_ranker(ranker: Ranker, width: int) -> None:
    _check_features(ranker.features, width)
    calibration, state = ranker.calibration, ranker.auxiliary
    numbers: list[Any] = [ranker.weights, calibration.slope, calibration.intercept, *state.values()]
    _require(all(np.isfinite(one).all() for one in numbers), "a weight is NaN or infinite")
    _require(calibration.slope > 0 and 0 <= calibration.prevalence <= 1, "a bad calibration")
    if ranker.solver is not None:
        solver_class(ranker.solver)(**ranker.solver_params)
    if ranker.solver == "LightGBM":
        _check_trees(state["model"].tobytes())
    if ranker.solver == "CAPO":
        shapes = [state[name].shape for name in ("alpha", "width", "vote")]
        expected = [(_check_rows(state, "", ranker.features.size),), (1,), (1,)]
        _require(shapes == expected and state["width"] > 0, "CAPO's arrays do not match")


def _check_schema(schema: Schema) -> None:
    _require(schema.n_columns > 0, "it has no columns")
    require_memory(16 * schema.n_columns, f"Its {schema.n_columns:,} columns", "Is it damaged?")
    for names in (schema.names, schema.headings):
        _require(names is None or len(names) == schema.n_columns, "a column lacks its name")
    for j in [*schema.levels, *(schema.kinds or ()), *(schema.spellings or ())]:
        _require(j == str(int(j)) and 0 <= int(j) < schema.n_columns, f"it has no column {j}")
    kinds = set((schema.kinds or {}).values()) - {BOOLEAN, DATE, DURATION, EMPTY}
    _require(not kinds and schema.weight_unit > 0, "a column's kind or the weights' unit is wrong")


def _check_state(state: State, fresh: State, width: int) -> None:
    """Check an online solver's state against a new one. Only the rows that it keeps can grow."""
    _require(state.keys() == fresh.keys(), "a solver's state lacks an array")
    for name, array in state.items():
        may_grow = not fresh[name].size and fresh[name].ndim == 1 or name.endswith("indptr")
        is_alike = array.shape == fresh[name].shape and array.dtype == fresh[name].dtype
        _require(is_alike or (may_grow and array.ndim == 1), f"a solver's {name} is misshapen")
        _require(np.isfinite(array).all(), f"a solver's {name} holds NaN or infinity")
    _require(np.all(state.get("counts", 0) >= 0), "a solver's counts are negative")
    if "seen_indptr" in state:
        n_rows = _check_rows(state, "seen_", width)
        _require(state["seen_positive"].size == n_rows, "a solver's rows lack their labels")
        is_counted = np.array_equal(
            np.bincount(state["seen_positive"], minlength=2), state["counts"]
        )
        _require(is_counted or state["scatter"].size, "a solver's rows do not match their counts")
    if "slots" in state:
        slots, n_rows = state["slots"], _check_rows(state, "", width)
        is_due = np.arange(slots.shape[1]) < state["counts"][:, None]
        is_right = np.where(is_due, (slots >= 0) & (slots < n_rows), slots == -1)
        _require(is_right.all(), "a solver's buffer points beyond its rows")


def _check_stream(stream: Stream, model: Model, settings: Settings) -> None:
    _check_features(stream.features, model.schema.width)
    size = stream.features.size
    if isinstance(stream, MomentStream):
        assert stream.stats and stream.moments
        widths = [stream.stats.mean.size, *(moments.means.shape[1] for moments in stream.moments)]
        expected = [model.schema.width] + [size] * len(model.rankers)
        _require(settings.is_greedy and widths == expected, "the moments do not match the features")
        return
    solver, learners = settings.other_solver(size), stream.learners or []
    assert isinstance(solver, StreamingSolver)
    _require(len(learners) == len(model.rankers), "a class lacks its solver")
    fresh = solver.start(Problem(np.ones((2, size), np.float32), np.array([False, True])), 0)
    for learner in learners:
        _require(learner.sums.shape[1] == size, "a solver's sums do not match the features")
        _check_state(learner.state, fresh, size)


def check_model(model: Model, settings: Settings, stream: Stream | None) -> None:
    """Raise `ValueError` unless the parts fit together. Each has passed `check_fields`."""
    _require(isinstance(model, Model) and isinstance(settings, Settings), "it holds no model")
    _check_schema(model.schema)
    classes, n_rankers = model.classes, len(model.rankers)
    is_ranked = classes.shape == (max(2, n_rankers),) and n_rankers not in (0, 2)
    _require(is_ranked and len(set(classes.tolist())) == classes.size, "the classes do not match")
    for ranker in model.rankers:
        _check_ranker(ranker, model.schema.width)
    if model.importances is not None:
        _require(model.importances.shape == model.inputs.shape, "an input lacks its importance")
    if stream is not None:
        _require(isinstance(stream, Stream), "its stream is none")  # type: ignore[arg-type]
        _check_stream(stream, model, settings)


def check_table(columns: Mapping[str, NDArray] | None) -> None:
    """Raise `ValueError` unless the arrays of a table of results have one length."""
    shapes = {np.shape(column) for column in (columns or {}).values()}
    _require(len(shapes) <= 1 and all(len(s) == 1 for s in shapes), "its results are misshapen")
