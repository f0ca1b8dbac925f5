"""What every exporter starts from: the formulas, and how each raw column is to be read."""

import re
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from sparseauc.core.errors import InputError
from sparseauc.data.numerals import NO, YES
from sparseauc.model.description import describe, obstacle
from sparseauc.model.explanations import names_by_position
from sparseauc.model.formula import Formula
from sparseauc.model.levels import UNSEEN
from sparseauc.model.model import Model
from sparseauc.model.schema import Schema
from sparseauc.model.tables import Lookup

MAX_FEATURES = 10_000
_GAP_MARKS = ("", "?", "NA", "N/A", "NaN", "null", "#N/A", "<NA>")


class RawColumn(NamedTuple):
    """A raw column.

    Attributes
    ----------
    name : str
    kind : {"number", "boolean", "date", "duration", "empty", "category"}
    seconds : float
        The length of the unit in which the formula counts a date or a duration.
    levels : list of str
        Those of a category.
    codes : dict
        The code of each level and of its likely spellings: NaN for a gap, -1 for any other level.
    """

    name: str
    kind: str
    seconds: float
    levels: list[str]
    codes: dict[str, float]
    has_decimal_comma: bool = False


class Plan(NamedTuple):
    """A formula for each ranker, and the raw columns that they read, by position."""

    formulas: list[Formula]
    sources: dict[int, RawColumn]
    points: list[Lookup]  # of a card


def require_extra(package: str) -> None:
    """Refuse an export whose library is absent."""
    if find_spec(package) is None:
        raise InputError(f'{package} is not installed: pip install ".[export]"')


def plan(model: Model) -> Plan:
    """Describe the model, or say why it cannot be exported."""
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
    names = names_by_position(model)
    sources = {j: _source(model.schema, j, names[j], listed[j]) for j in sorted(listed)}
    return Plan(formulas, sources, model.rankers[0].features.points())


def _spellings(text: str) -> list[str]:
    """`text`, and the other ways in which a database is likely to hold it."""
    texts = [text, text.strip(), text.lower(), text.upper(), text.title()]
    if whole := re.fullmatch(r"(-?\d{1,18})(\.0*)?", text):
        texts += [str(int(whole[1])), f"{int(whole[1])}.0"]
    if re.fullmatch(r"\d{4}-\d\d-\d\d( 00:00:00)?", text):
        texts += [text[:10], f"{text[:10]} 00:00:00"]
    return texts


def _source(schema: Schema, j: int, name: str, listed: set[float]) -> RawColumn:
    if schema.kind(j) != "category":
        return RawColumn(
            name,
            schema.kind(j),
            86400.0 if schema.unit(j) else 1.0,
            [],
            {},
            schema.column(j).spelling == ",",
        )
    levels = schema.levels[str(j)]
    usual = (*levels, *_GAP_MARKS, *sorted(YES), *sorted(NO))
    texts = list(dict.fromkeys(spelt for text in usual for spelt in _spellings(text)))
    # The schema says what each text means. Levels that no table lists may as well be unseen.
    codes = schema.codes(j, texts, {})[:-1]
    codes = np.where(np.isnan(codes) | np.isin(codes, list(listed)), codes, UNSEEN)
    return RawColumn(name, "category", 1.0, levels, dict(zip(texts, codes.tolist(), strict=True)))
