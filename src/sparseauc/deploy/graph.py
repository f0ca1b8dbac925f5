"""A model as an ONNX graph. Every value is a column of shape (rows, 1), in double precision."""

import json
import sys
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from sparseauc import __version__
from sparseauc.core.errors import InputError
from sparseauc.deploy.level_patterns import MISSING_PATTERN, UNNORMALISED_PATTERN, bit_patterns
from sparseauc.deploy.plan import RawColumn, plan
from sparseauc.deploy.spellings import Spellings
from sparseauc.model.formula import Curve, Formula, Line, Signal
from sparseauc.model.model import Model
from sparseauc.model.tables import Axis, Lookup, leeway

# The oldest operator set that will do, and its IR version. Newer ones shut out older runtimes.
_VERSIONS, _VERSIONS_WITH_TEXT = (17, 8), (20, 9)
_ML_OPSET = 3
_OUTPUT = "probability"
_POINTS = "points"
_UNSEEN, _GAP, _UNREADABLE = -1, -2, -3  # codes

Operand = str | ArrayLike  # the name of a value, or a constant


class _Graph:
    """Nodes and constants, under names that no input has."""

    def __init__(self, taken: Sequence[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.prefix = "_"
        while any(name.startswith(self.prefix) for name in taken):
            self.prefix += "_"
        self.values: dict[int, str] = {}  # numbers with NaN if missing, or a category's codes
        self._bins: dict[tuple, str] = {}

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        """Add a node, and return the name of its result."""
        names = [x if isinstance(x, str) else self._constant(x) for x in operands]
        result = f"{self.prefix}{operator}{len(self.nodes)}"
        domain = "ai.onnx.ml" if operator == "LabelEncoder" else ""
        self.nodes.append(
            helper.make_node(operator, names, [result], None, None, domain, **attributes)
        )
        return result

    def _constant(self, value: ArrayLike) -> str:
        name = f"{self.prefix}constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def read(self, j: int, source: RawColumn, name: str) -> None:
        """Take raw column j from the value `name`."""
        if source.spellings is not None:
            self.values[j] = self._codes(name, source.spellings)
            return
        unit = np.nan if source.kind == "empty" else source.seconds
        self.values[j] = name if unit == 1 else self("Div", name, unit)
        for code in source.missing_codes:
            is_other = self("Greater", self("Abs", self("Sub", self.values[j], code)), leeway(code))
            self.values[j] = self("Where", is_other, self.values[j], np.nan)

    def _matches(self, text: str, *patterns: str) -> str:
        matches = (self("RegexFullMatch", text, pattern=pattern) for pattern in patterns)
        return reduce(lambda one, other: self("Or", one, other), matches)

    def _codes(self, text: str, spellings: Spellings) -> str:
        """The code of the level that each value means."""
        codes: Operand = _UNSEEN
        for power, patterns in bit_patterns(spellings):
            codes = self("Add", codes, self("Where", self._matches(text, *patterns), power, 0))
        codes = self("Where", self._matches(text, MISSING_PATTERN), _GAP, codes)
        codes = self("Where", self._matches(text, UNNORMALISED_PATTERN), _UNREADABLE, codes)
        if not (exact := dict.fromkeys(spellings.unnormalised, _UNSEEN) | spellings.exact):
            return codes
        exact_codes = self(
            "LabelEncoder",
            text,
            keys_strings=list(exact),
            values_int64s=list(exact.values()),
            default_int64=_UNREADABLE,
        )
        return self("Where", self("Equal", exact_codes, _UNREADABLE), codes, exact_codes)

    def is_unreadable(self, j: int, source: RawColumn) -> str:
        """Whether a value is one that Python would refuse, or might read otherwise."""
        if source.spellings is not None:
            return self("Equal", self.values[j], _UNREADABLE)
        return self("Greater", self("Abs", self.values[j]), sys.float_info.max)

    def _bin(self, axis: Axis) -> str:
        key, x = axis.identity, self.values[axis.column]
        if key in self._bins:
            return self._bins[key]
        if axis.is_category:
            listed = [_GAP, *map(int, axis.cuts)]
            places = [axis.size - 1, *range(axis.cuts.size)]
            bins = self._places(x, listed, places, axis.cuts.size)
        else:
            passed = self("Greater", x, np.append(axis.cuts, np.inf))
            bins = self("ReduceSum", self("Cast", passed, to=TensorProto.INT64), [1])
            for place, code in enumerate(axis.specials, axis.cuts.size + 1):
                is_other = self("Greater", self("Abs", self("Sub", x, code)), leeway(code))
                bins = self("Where", is_other, bins, place)
            bins = self("Where", self._is_gap(x), axis.size - 1, bins)
        self._bins[key] = bins
        return bins

    def _places(self, x: str, keys: Sequence[int], places: Sequence[int], default: int) -> str:
        return self(
            "LabelEncoder", x, keys_int64s=keys, values_int64s=places, default_int64=default
        )

    def _is_gap(self, x: str) -> str:
        return self("IsNaN", self("Cast", x, to=TensorProto.FLOAT))  # older runtimes lack double's

    def signal(self, signal: Signal) -> str:
        """The value of a signal."""
        if isinstance(signal, Lookup):
            cells = self._bin(signal.axes[0])
            for axis in signal.axes[1:]:
                cells = self("Add", self("Mul", cells, axis.size), self._bin(axis))
            if size := signal.keys.size:
                cells = self._places(cells, signal.keys.tolist(), list(range(size)), size)
            return self("Gather", signal.values.astype(np.float64), cells)
        x = self.values[signal.column]
        value: Operand
        if isinstance(signal, Line):
            gap, value = 0.0, self("Mul", self("Sub", x, signal.mean), signal.slope)
        else:
            gap, value = signal.gap, self._curve(signal, x)
        return self("Where", self._is_gap(x), gap, value)

    def _curve(self, curve: Curve, x: str) -> Operand:
        knots, levels = curve.knots, curve.levels
        if knots.size == 1:
            return levels[0]
        scaled = self("Div", self("Sub", x, curve.centre), curve.scale)
        single = self("Cast", scaled, to=TensorProto.FLOAT)
        # Clipped in single precision, where no optimiser can drop the rounding as a needless cast.
        ends = knots.astype(np.float32)
        clipped = self("Min", self("Max", single, ends[:-1]), ends[1:])
        ramps = self("Sub", self("Cast", clipped, to=TensorProto.DOUBLE), knots[:-1])
        slopes = np.diff(levels) / np.diff(knots)
        return self("Add", self("MatMul", ramps, slopes[:, None]), levels[0])

    def _side_by_side(self, signals: Sequence[Signal]) -> str:
        return self("Concat", *map(self.signal, signals), axis=1)

    def log_odds(self, formula: Formula, zeros: str) -> str:
        """The formula's value."""
        total = self("Add", zeros, float(formula.intercept))
        if formula.terms:
            total = self("Add", total, self("ReduceSum", self._side_by_side(formula.terms), [1]))
        if formula.signals:
            frequencies = formula.frequencies.toarray().T / (2 * np.pi)
            turns = self("MatMul", self._side_by_side(formula.signals), frequencies)
            turns = self("Add", turns, formula.phases / (2 * np.pi))
            # Many runtimes have Cos in single precision only, which suffices within half a turn.
            angles = self("Mul", self("Sub", turns, self("Round", turns)), 2 * np.pi)
            cosines = self("Cos", self("Cast", angles, to=TensorProto.FLOAT))
            cosines = self("Cast", cosines, to=TensorProto.DOUBLE)
            total = self("Add", total, self("MatMul", cosines, formula.amplitudes[:, None]))
        return total


def _inputs(
    model: Model, sources: Mapping[int, RawColumn], taken: Sequence[str]
) -> list[ValueInfoProto]:
    if _takes_matrix(model):
        shape: list[str | int] = ["rows", model.schema.n_columns]
        return [helper.make_tensor_value_info("X", TensorProto.DOUBLE, shape)]
    inputs = []
    for source in sources.values():
        if source.name in ("", *taken):
            raise InputError(f"cannot export to ONNX: an input cannot be named {source.name!r}.")
        kind = TensorProto.STRING if source.kind == "category" else TensorProto.DOUBLE
        inputs.append(helper.make_tensor_value_info(source.name, kind, ["rows", 1], source.kind))
    return inputs


def _takes_matrix(model: Model) -> bool:
    return model.schema.names is None and not model.schema.levels


def to_onnx(model: Model, threshold: float | None = None) -> ModelProto:
    """The graph that gives the model's probabilities.

    Parameters
    ----------
    model : Model
    threshold : float, optional
        For the graph's metadata.

    Returns
    -------
    onnx.ModelProto
    """
    formulas, sources, points = plan(model)
    if not (inputs := _inputs(model, sources, [_OUTPUT, _POINTS] if points else [_OUTPUT])):
        raise InputError("cannot export to ONNX: the model is a constant, and reads no column.")
    graph = _Graph([value.name for value in inputs])
    for j, source in sources.items():
        graph.read(
            j, source, graph("Gather", "X", [j], axis=1) if _takes_matrix(model) else source.name
        )
    n_rows = graph("Shape", inputs[0].name, end=1)
    zeros = graph("Expand", np.zeros((1, 1)), graph("Concat", n_rows, [1], axis=0))
    for j, source in sources.items():
        zeros = graph("Where", graph.is_unreadable(j, source), np.nan, zeros)
    odds = graph("Concat", *(graph.log_odds(formula, zeros) for formula in formulas), axis=1)
    against = graph("Add", graph("Exp", graph("Min", graph("Neg", odds), 700.0)), zeros)
    result = graph("Div", 1.0, graph("Add", against, 1.0))
    if len(formulas) == 1:
        result, shape = graph("Squeeze", result, [1]), ["rows"]
    else:
        result = graph("Div", result, graph("ReduceSum", result, [1]))
        shape = ["rows", len(formulas)]  # type: ignore[list-item]
    graph.nodes.append(helper.make_node("Identity", [result], [_OUTPUT]))
    outputs = [helper.make_tensor_value_info(_OUTPUT, TensorProto.DOUBLE, shape)]
    if points:
        total = graph("Squeeze", graph.log_odds(Formula(terms=list(points)), zeros), [1])
        graph.nodes.append(helper.make_node("Cast", [total], [_POINTS], to=TensorProto.INT64))
        outputs.append(helper.make_tensor_value_info(_POINTS, TensorProto.INT64, shape))
    has_text = any(source.spellings is not None for source in sources.values())
    opset, ir_version = _VERSIONS_WITH_TEXT if has_text else _VERSIONS
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "sparseauc", inputs, outputs, graph.constants),
        opset_imports=[
            helper.make_opsetid("", opset),
            helper.make_opsetid("ai.onnx.ml", _ML_OPSET),
        ],
        ir_version=ir_version,
        producer_name="sparseauc",
        producer_version=__version__,
    )
    about = {"classes": json.dumps(list(map(str, model.classes.tolist())))}
    if words := {one.name: list(one.column.words) for one in sources.values() if one.column.words}:
        about["missing_words"] = json.dumps(words)
    helper.set_model_props(proto, about | ({"threshold": repr(threshold)} if threshold else {}))
    return proto
