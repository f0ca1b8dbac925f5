"""A model's arithmetic as plain data, from raw columns to log-odds.

Explanations, plots, SQL and ONNX all read this one description. It sees each raw column as floats:
a number as it is, a category as the code of its level (-1 if unseen), and a gap as NaN.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sparseauc.core.errors import InputError
from sparseauc.families.blend.features import Blend
from sparseauc.families.cosines.projections import Projections
from sparseauc.families.cosines.terms import TermFeatures
from sparseauc.families.fourier.features import RandomFeatures
from sparseauc.families.linear.scaling import Scaling
from sparseauc.families.tables.features import Axis, Lookup, Tables
from sparseauc.model.features import Features
from sparseauc.model.ranker import Ranker
from sparseauc.model.schema import Schema

Values = Mapping[int, NDArray[np.float64]]  # by the position of the raw column


class Line(NamedTuple):
    """slope·(x - mean) of a numeric column, and 0 for a gap."""

    column: int
    mean: float
    slope: float


class Curve(NamedTuple):
    """A piecewise-linear map of a numeric column, flat outside its `knots`, and `gap` for a gap.

    It acts on (x - centre)/scale rounded to single precision, as the kernels do.
    """

    column: int
    centre: float
    scale: float
    knots: NDArray[np.float64]
    levels: NDArray[np.float64]
    gap: float


Signal = Line | Curve | Lookup
# An encoded column: the position of a numeric raw column, or a table over raw columns.
Reading = Callable[[int], int | Lookup]


def columns_of(signal: Signal) -> tuple[int, ...]:
    """The one or two raw columns that `signal` reads."""
    if isinstance(signal, Lookup):
        return tuple(axis.column for axis in signal.axes)
    return (signal.column,)


def evaluate(signal: Signal, values: Values) -> NDArray[np.floating]:
    """The signal of each row."""
    if isinstance(signal, Lookup):
        first, *others = signal.axes
        cells = first.bins(values[first.column])
        for axis in others:
            cells = cells * axis.size + axis.bins(values[axis.column])
        if (keys := signal.keys).size:
            places = np.minimum(np.searchsorted(keys, cells), keys.size - 1)
            cells = np.where(keys[places] == cells, places, keys.size)
        return signal.values[cells]
    x = values[signal.column]
    if isinstance(signal, Line):
        return np.where(np.isnan(x), 0, signal.slope * (x - signal.mean))
    scaled = np.clip((x - signal.centre) / signal.scale, signal.knots[0], signal.knots[-1])
    levels = np.interp(scaled.astype(np.float32), signal.knots, signal.levels)
    return np.where(np.isnan(x), signal.gap, levels)


@dataclass(frozen=True)
class Formula:
    """log-odds = intercept + Σ terms + Σ amplitudes·cos(phases + frequencies·signals).

    Every term and signal is zero on average over the training rows, except that the flag of a gap
    is zero where there is none.

    Attributes
    ----------
    intercept : float
    terms : list of Line, Curve or Lookup
        In log-odds. The `column` of each, or of its axes, is the position of a raw column.
    signals : list of Line, Curve or Lookup
        What the cosines read.
    frequencies : sparse array of shape (n_cosines, n_signals)
    phases, amplitudes : ndarray of shape (n_cosines,)
        Angles are in radians.
    """

    intercept: float = 0.0
    terms: list[Signal] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    frequencies: sparse.csr_array = field(default_factory=lambda: sparse.csr_array((0, 0)))
    phases: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    amplitudes: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))

    @property
    def baseline(self) -> float:
        """The log-odds where every term and signal is zero."""
        return self.intercept + float(self.amplitudes @ np.cos(self.phases))

    def columns(self) -> list[int]:
        """The raw columns that are read, in increasing order."""
        return sorted({j for signal in (*self.terms, *self.signals) for j in columns_of(signal)})


def describe(schema: Schema, ranker: Ranker) -> Formula:
    """The formula of a ranker's log-odds.

    Parameters
    ----------
    schema : Schema
    ranker : Ranker
        Those of a `Model`.

    Returns
    -------
    Formula

    Raises
    ------
    InputError
        If the ranker has none: see `obstacle`.

    Examples
    --------
    >>> from sparseauc import SparseAUCClassifier
    >>> model = SparseAUCClassifier(k=1).fit([[0, 5], [1, 5], [5, 5]], [0, 0, 1]).model_
    >>> (line,) = describe(model.schema, model.rankers[0]).terms
    >>> line.column, line.mean, line.slope > 0
    (0, 2.0, True)
    """
    if reason := obstacle(ranker):
        raise InputError(reason)
    calibration = ranker.calibration
    formula = _formula(ranker.features, calibration.slope * ranker.weights, _reading(schema))
    return replace(formula, intercept=formula.intercept + calibration.intercept)


def obstacle(ranker: Ranker) -> str | None:
    """Why `describe` would refuse the ranker, if it would."""
    if ranker.solver is not None:
        return f"a model of solver {ranker.solver!r} is not a weighted sum of features."
    if isinstance(ranker.features, Projections) and ranker.features.length:
        return "a model of documents weighs each word by the length of its row, over all columns."
    return None


def _reading(schema: Schema) -> Reading:
    owners, counts = schema.owners(), schema.level_counts()

    def read(column: int) -> int | Lookup:
        owner = int(owners[column])
        if not counts[owner]:
            return owner
        if schema.coded:
            codes = np.arange(counts[owner], dtype=np.float64)
            return Lookup((Axis(owner, True, codes),), np.r_[codes, -1, np.nan])
        code = column - np.searchsorted(owners, owner)
        return Lookup((Axis(owner, True, np.array([code], float)),), np.array([1.0, 0, 0]))

    return read


def _formula(features: Features, weights: NDArray, read: Reading) -> Formula:
    if isinstance(features, Tables):
        lookups = map(features.lookup, range(features.size))
        return Formula(terms=[_times(t, w) for t, w in zip(lookups, weights, strict=True)])
    if isinstance(features, Blend):
        first, last = np.split(weights, [features.tables.size])
        encoded = map(features.encoders.lookup, range(features.encoders.size))
        cosines = _adaptive(
            features.cosines, last, [*features.numbers.tolist(), *encoded].__getitem__
        )
        return replace(cosines, terms=_formula(features.tables, first, read).terms)
    if isinstance(features, Projections):
        return _formula(features.scaling, features.directions * weights[features.groups], read)
    if isinstance(features, Scaling):
        terms = [_times(s, w) for s, w in zip(_centred(features, read), weights, strict=True)]
        return Formula(float(weights @ scaled_means(features)), _one_table_a_category(terms))
    if isinstance(features, RandomFeatures):
        frequencies = features.frequencies.astype(np.float64) / features.sigma
        turns = features.phases * np.float32(1 / (2 * np.pi))  # rounded as in scoring
        return Formula(
            signals=_centred(features.scaling, read),
            frequencies=sparse.csr_array(frequencies),
            phases=2 * np.pi * turns.astype(float) + frequencies @ scaled_means(features.scaling),
            amplitudes=weights * np.sqrt(2 / features.n_drawn),
        )
    if isinstance(features, TermFeatures):
        return _adaptive(features, weights, read)
    raise InputError(f"features of the class {type(features).__name__} have no description.")


def scaled_means(scaling: Scaling) -> NDArray[np.float64]:
    """Each scaled column at its training mean; a flag, where there is no gap."""
    return (np.where(scaling.is_flag, 0, scaling.fill) - scaling.centre) / scaling.scale


def _times(signal: Signal, weight: float) -> Signal:
    if isinstance(signal, Lookup):
        values: NDArray = weight * signal.values.astype(np.float64)
        return signal._replace(values=values)
    assert isinstance(signal, Line)
    return signal._replace(slope=float(weight * signal.slope))


def _scaled(scaling: Scaling, j: int, read: Reading) -> int | Lookup:
    """Scaled column j as a table, or else the numeric column behind it."""
    source = read(int(scaling.source[j]))
    if not isinstance(source, Lookup):
        if not scaling.is_flag[j]:
            return source
        source = Lookup((Axis(source, False, np.zeros(0)),), np.array([0, np.nan]))
    present = source.values.astype(np.float64) * ~scaling.is_flag[j]
    filled = np.where(np.isnan(source.values), scaling.fill[j], present)
    return source._replace(values=(filled - scaling.centre[j]) / scaling.scale[j])


def _centred(scaling: Scaling, read: Reading) -> list[Signal]:
    """The scaled columns less their `scaled_means`."""
    signals: list[Signal] = []
    for j, mean in enumerate(scaled_means(scaling)):
        if isinstance(source := _scaled(scaling, j, read), Lookup):
            signals.append(source._replace(values=source.values - mean))
        else:
            signals.append(Line(source, float(scaling.fill[j]), float(1 / scaling.scale[j])))
    return signals


def _one_table_a_category(terms: Sequence[Signal]) -> list[Signal]:
    """The same sum, with the tables of a category's single levels added up."""
    others: list[Signal] = []
    levels: dict[int, list[Lookup]] = {}
    for term in terms:
        if isinstance(term, Lookup) and term.axes[0].is_category:
            levels.setdefault(term.axes[0].column, []).append(term)
        else:
            others.append(term)
    for column, tables in levels.items():
        codes = np.unique(np.concatenate([table.axes[0].cuts for table in tables]))
        sums = sum(evaluate(table, {column: np.r_[codes, -1, np.nan]}) for table in tables)
        others.append(Lookup((Axis(column, True, codes),), np.asarray(sums)))
    return others


def _adaptive(features: TermFeatures, weights: NDArray, read: Reading) -> Formula:
    features = features.take(np.arange(features.size))  # without inputs that no term reads
    inputs, terms, scaling = features.inputs, features.terms, features.inputs.scaling
    signals: list[Signal] = []
    for j, means in enumerate(scaled_means(scaling)):
        knots, firsts = np.unique(inputs.knots[j].astype(np.float64), return_index=True)
        # The kernel adds up ramps, so a step between two equal knots is left out.
        rises = np.diff(inputs.levels[j].astype(np.float64)) * (np.diff(inputs.knots[j]) > 0)
        levels = (inputs.levels[j, 0] + np.r_[0, np.cumsum(rises)])[firsts]
        if isinstance(source := _scaled(scaling, j, read), Lookup):
            warped = np.interp(source.values.astype(np.float32), knots, levels)
            signals.append(source._replace(values=warped))
        else:
            centre, scale = float(scaling.centre[j]), float(scaling.scale[j])
            gap = float(np.interp(np.float32(means), knots, levels))
            signals.append(Curve(source, centre, scale, knots, levels, gap))
    rows, slots = np.nonzero(np.arange(terms.inputs.shape[1]) < terms.widths[:, None])
    radians = 2 * np.pi * terms.frequencies[rows, slots].astype(np.float64)
    return Formula(
        signals=signals,
        frequencies=sparse.csr_array(
            (radians, (rows, terms.inputs[rows, slots])), (terms.size, inputs.size)
        ),
        phases=2 * np.pi * terms.phases.astype(np.float64),
        amplitudes=weights,
    )
