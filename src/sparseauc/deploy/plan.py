"""What every exporter starts from: the formulas, and how each raw column is to be read."""

from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from typing import NamedTuple

from sparseauc.core.errors import InputError
from sparseauc.data.columns import DATE, DURATION, NUMBER, SECONDS, Column
from sparseauc.data.dates import SECONDS_A_DAY
from sparseauc.deploy.spellings import Spellings, spellings_of
from sparseauc.model.description import describe, obstacle
from sparseauc.model.explanations import names_by_position
from sparseauc.model.formula import Formula
from sparseauc.model.model import Model
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Axis, Lookup

MAX_FEATURES = 10_000


class RawColumn(NamedTuple):
    """A column that an export reads.

    Attributes
    ----------
    name : str
    column : Column
        What training saw in it.
    levels : list of str
        Those of a category.
    spellings : Spellings or None
        For a category, how a value finds its level.
    missing_codes : sequence of float
        Numbers that count as missing.
    """

    name: str
    column: Column
    levels: list[str]
    spellings: Spellings | None
    missing_codes: Sequence[float] = ()

    @property
    def kind(self) -> str:
        """One of "number", "boolean", "date", "duration", "empty" or "category"."""
        return NUMBER if self.column.kind == SECONDS else self.column.kind

    @property
    def seconds(self) -> float:
        """The length of the unit in which the formula counts a date or a duration, and else 1."""
        return float(SECONDS_A_DAY if self.kind in (DATE, DURATION) else 1)


class Plan(NamedTuple):
    """A formula for each ranker, and the raw columns that they read, by position."""

    formulas: list[Formula]
    sources: dict[int, RawColumn]
    points: list[Lookup]  # of a card


def require_extra(package: str) -> None:
    """Refuse an export whose library is absent."""
    if find_spec(package) is None:
        raise InputError(f'{package} is not installed: pip install ".[export]"')


def plan(model: Model, further: Iterable[Axis] = ()) -> Plan:
    """Describe the model, or say why it cannot be exported. `further` axes name more levels."""
    for ranker in model.rankers:
        if reason := obstacle(ranker):
            raise InputError(f"cannot export: {reason}")
    if (size := sum(ranker.features.size for ranker in model.rankers)) > MAX_FEATURES:
        raise InputError(f"cannot export {size:,} features; the limit is {MAX_FEATURES:,}.")
    formulas = [describe(model.schema, ranker) for ranker in model.rankers]
    listed: dict[int, set[float]] = {j: set() for formula in formulas for j in formula.columns()}
    for signal in (one for formula in formulas for one in (*formula.terms, *formula.signals)):
        for axis in getattr(signal, "axes", ()):
            listed[axis.column].update(axis.cuts.tolist())
    for axis in further:
        listed[axis.column].update(axis.cuts.tolist())
    names = names_by_position(model)
    sources = {j: _source(model.schema, j, names[j], listed[j]) for j in sorted(listed)}
    return Plan(formulas, sources, model.rankers[0].features.points())


def _source(schema: Schema, j: int, name: str, listed: set[float]) -> RawColumn:
    if (levels := schema.levels.get(str(j))) is None:
        return RawColumn(
            name, schema.column(j), [], None, (schema.missing_codes or {}).get(str(j), ())
        )
    return RawColumn(name, schema.column(j), levels, spellings_of(levels, listed))
