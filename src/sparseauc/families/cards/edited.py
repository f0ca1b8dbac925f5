"""A card that a person has written or changed: read from a file, then matched to rows."""

import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import InputError, unknown_name, warn
from sparseauc.data.cells import Cells
from sparseauc.data.columns import BOOLEAN, CATEGORY, EMPTY, NUMBER, match_name
from sparseauc.data.sources import Source
from sparseauc.families.cards.features import MOST_POINTS, Card, Rule, axis_of
from sparseauc.families.cards.points import credit_ranker
from sparseauc.families.cards.rule_text import Written, parse_rule
from sparseauc.families.cards.sheets import BASE, SCALE, card_of
from sparseauc.model.levels import Levels
from sparseauc.model.model import Model
from sparseauc.model.profile import Profile
from sparseauc.model.ranker import Ranker
from sparseauc.model.schema import Schema

_SCALE = re.compile(
    r"(-?\d{1,12}(?:\.\d+)?(?:e[+-]\d\d)?)".join(re.split(r"\{.*?\}", SCALE)), re.IGNORECASE
)
_ANY = "(any)"  # the one level of an input whose rules ask only whether it is missing


def _lines(path: str | Path | Frame) -> list[tuple[str, str, str, int]]:
    """The place, input, rule and points of each line."""
    if isinstance(path, str | os.PathLike):
        table = Source(Path(path).expanduser(), True, "rule").whole_table()
    else:
        columns = {str(name): pa.array(own.astype("string")) for name, own in path.items()}
        table = Cells("the card", columns, 1 + np.arange(len(path)), is_text=False)
    names = [table.find(key, "card's") for key in ("input", "rule", "points")]
    lines = []
    for row, cells in enumerate(
        zip(*(table.columns[n].cast(pa.string()).to_pylist() for n in names), strict=True)
    ):
        # `to_csv` quotes what a spreadsheet would run as a formula.
        name, rule, points = (re.sub(r"^'(?= *[-=+@])", "", cell or "").strip() for cell in cells)
        place = table.place(row)
        if not (name and rule and points):
            lacking = names[[name, rule, points].index("")]
            raise InputError(f"{place}: the column {lacking!r} is empty.")
        whole = re.fullmatch(r"([+-]?\d{1,7})([.,]0{1,2})?", points.replace("−", "-"))
        if not whole or abs(int(whole[1])) > MOST_POINTS * (1 + 9 * (name == BASE)):
            raise InputError(
                f"{place}: points must be a whole number within ±{MOST_POINTS:,}; got {points!r}."
            )
        lines.append((place, name, rule, int(whole[1])))
    return lines


def _scale(place: str, text: str) -> tuple[float, float, float]:
    if found := _SCALE.fullmatch(text):
        anchor, odds, pdo = map(float, found.groups())
        if min(odds, pdo) > 0:
            return anchor, odds, pdo
    raise InputError(
        f"{place}: the base must state the scale, as in {SCALE.format(600, 50, 20)!r}."
    )


def _check_bins(rules: list[Rule], places: list[str], is_credit: bool) -> None:
    """No rule may stand twice and, in the credit form, each value must lie in one bin."""
    axis = axis_of(rules)
    masks = np.array([rule.mask(axis) for rule in rules])
    for at, place in enumerate(places):
        clashes = (masks[:at] & masks[at]).any(1) if is_credit else (masks[:at] == masks[at]).all(1)
        if clashes.any():
            verb, other = "overlaps" if is_credit else "repeats", places[clashes.argmax()]
            raise InputError(f"{place}: the rule {verb} that of {other.rpartition(', ')[2]}.")
    ordinary = masks[:, : axis.cuts.size + 1]
    if is_credit and not axis.is_category and not ordinary.any(axis=0).all():
        beside = np.abs(np.arange(axis.cuts.size + 1) - ordinary.any(axis=0).argmin()) == 1
        raise InputError(
            f"{places[(ordinary & beside).any(axis=1).argmax()]}: no bin holds the numbers next to "
            f"this one. Change a cut in both of its bins."
        )


def _column(j: int, lines: list[tuple[str, Written]]) -> tuple[str, list[str], list[Rule]]:
    """The kind, the levels and the rules of one input."""
    kind = next((written.kind for _, written in lines if written.kind), CATEGORY)
    for place, written in lines:
        if written.kind not in (None, kind):
            raise InputError(
                f"{place}: this rule is on a {written.kind}, an earlier one on a {kind}."
            )
    levels = sorted({level for _, written in lines for level in written.levels})
    rules = []
    for _, (rule, _, own) in lines:
        values = [float(levels.index(level)) for level in own] or rule.values
        rules.append(replace(rule, column=j, is_category=kind == CATEGORY, values=values))
    return kind, levels or [_ANY], rules


def read_card(path: str | Path | Frame) -> tuple[Model, dict[str, str]]:
    """The model of a card's file, which knows only the card's columns, and each input's place."""
    by_input: dict[str, list[tuple[str, Written]]] = {}
    base, scale = None, (0.0, 1.0, 1.0)
    for place, name, text, points in _lines(path):
        if name == BASE:
            if base is not None:
                raise InputError(f"{place}: the card has a base already.")
            base, scale = points, _scale(place, text)
            continue
        try:
            written = parse_rule(text, name)
        except ValueError as error:
            raise InputError(f"{place}: {text[:80]!r} is no rule on {name!r}: {error}.") from None
        written = written._replace(rule=replace(written.rule, points=points))
        by_input.setdefault(name, []).append((place, written))
    if not by_input:
        raise InputError("the card has no rule.")
    kinds, levels, rules = {}, {}, []
    for j, lines in enumerate(by_input.values()):
        kind, own_levels, own = _column(j, lines)
        _check_bins(own, [place for place, _ in lines], base is not None)
        rules += own
        if kind == CATEGORY:
            levels[str(j)] = own_levels
        elif kind != NUMBER:
            kinds[str(j)] = kind
    anchor, odds, pdo = scale
    card = Card(rules, base, anchor)
    ranker = Ranker(card, np.ones(card.size)) if base is None else credit_ranker(card, pdo, odds)
    schema = Schema(len(by_input), list(by_input), levels, True, kinds)
    blank = Profile.of(np.zeros(0, np.int64), [np.zeros(0)], [np.zeros(0)], np.zeros((1, 1)))
    places = {name: lines[0][0] for name, lines in by_input.items()}
    return Model(schema, np.arange(2), [ranker], profile=blank), places


def matched(model: Model, schema: Schema, places: dict[str, str]) -> tuple[Card, Schema]:
    """A model's card on the columns of `schema`, which gains any level that only the card has."""
    card, names, old = card_of(model), schema.input_names(), model.schema
    levels, rules = {j: list(own) for j, own in schema.levels.items()}, []
    for at, own in card.by_input.items():
        name = old.input_names()[at]
        place = places.get(name, "the card")
        if (found := match_name(name, names)) is None:
            raise InputError(f"{place}: {unknown_name('column', name, names)}"[:600])
        j = names.index(found)
        kind, wanted = schema.kind(j), old.kind(at)
        is_bare = all(not rule.values and rule.low is rule.high for rule in own)
        is_alike = kind == wanted or {kind, wanted} <= {NUMBER, BOOLEAN}
        if kind == EMPTY or not (is_alike or is_bare):
            held = "nothing usable" if kind == EMPTY else f"a {kind}"
            raise InputError(f"{place}: the rule is on a {wanted}, but {found!r} holds {held}.")
        codes = {}
        for code in sorted({v for rule in own for v in rule.values}) if kind == CATEGORY else ():
            level, known = old.levels[str(at)][int(code)], levels[str(j)]
            if not (new := Levels(known).code(level)) >= 0:
                warn(f"{place}: {found!r} is seldom or never {level!r} in these rows.")
                new, levels[str(j)] = float(len(known)), [*known, level]
            codes[code] = new
        for rule in own:
            values = [codes.get(value, value) for value in rule.values]
            rules.append(replace(rule, column=j, is_category=kind == CATEGORY, values=values))
    return Card(rules, card.base, card.anchor), replace(schema, levels=levels)
