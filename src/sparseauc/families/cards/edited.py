"""A card that a person has written or changed: from its lines to a model, with every check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import InputError
from sparseauc.data.columns import BOOLEAN, CATEGORY, NUMBER
from sparseauc.families.cards.card_file import (
    BASE,
    Line,
    Meaning,
    parse_meaning,
    parse_scale,
    read_lines,
)
from sparseauc.families.cards.features import APART, MISSING, Card, Rule, axis_of
from sparseauc.families.cards.points import credit_ranker
from sparseauc.families.cards.rule_text import Written, parse_rule, parse_set, set_text
from sparseauc.model.model import Model
from sparseauc.model.profile import Profile
from sparseauc.model.ranker import Ranker
from sparseauc.model.schema import Schema
from sparseauc.model.wording import exact_text

_ANY = "(any)"  # the one level of an input whose rules ask only whether it is missing


@dataclass(frozen=True)
class EditedCard:
    """A card as its file states it, before it has met any rows.

    Attributes
    ----------
    model : Model
        It knows only the card's inputs. Its totals are right, but it has no risks.
    lines : list of Line
    """

    model: Model
    lines: list[Line]

    @property
    def places(self) -> dict[str, str]:
        """The place of each input's first line, for messages."""
        return {line.input: line.place for line in reversed(self.lines)}

    @property
    def label(self) -> str | None:
        """The name of the outcome, if the file states it."""
        return self.model.schema.label

    @property
    def positive(self) -> list[str]:
        """The labels whose risk the card gives, if the file states them."""
        return self.model.schema.positive or []

    @property
    def inputs(self) -> list[str]:
        """The columns that the rules read."""
        return self.model.schema.input_names()

    @property
    def categories(self) -> list[str]:
        """The inputs whose rules list levels. They are text, even where that looks like numbers."""
        levels = self.model.schema.levels
        return [self.inputs[int(j)] for j in levels if levels[j] != [_ANY]]


def _line_of(place: str) -> str:
    return place.rpartition(", ")[2]


def _meaning(lines: list[Line], base: Line | None) -> Meaning:
    """The one meaning that the lines state. A file that states none shows only its direction."""
    direction = 1 if base is None else -1
    stated = [(line.place, parse_meaning(line)) for line in lines if line.meaning]
    if not stated:
        return Meaning(direction)
    first, meaning = stated[0]
    for place, other in stated:
        if other != meaning:
            raise InputError(f"{place}: `meaning` differs from that of {_line_of(first)}.")
    if meaning.direction == direction:
        return meaning
    if base is None:
        raise InputError(
            f"{first}: more points mean a lower risk, as in a credit card, but the line {BASE} "
            f"is gone. Put it back: it holds the scale."
        )
    raise InputError(
        f"{base.place}: only a credit card has a base, but `meaning` says that more points mean a "
        f"higher risk."
    )


def _written(line: Line) -> Written:
    try:
        written = parse_rule(line.rule, line.input)
    except ValueError as error:
        raise InputError(
            f"{line.place}: {line.rule[:80]!r} is no rule on {line.input!r}: {error}."
        ) from None
    return written._replace(rule=replace(written.rule, points=line.points))


def _column(j: int, lines: list[Line]) -> tuple[str, list[str], list[Rule]]:
    """The kind, the levels and the rules of one input."""
    parsed = list(map(_written, lines))
    kind = next((written.kind for written in parsed if written.kind), CATEGORY)
    for line, written in zip(lines, parsed, strict=True):
        if written.kind not in (None, kind):
            raise InputError(
                f"{line.place}: this rule is on a {written.kind}, an earlier one on a {kind}."
            )
    listed = {level for written in parsed for level in written.levels}
    levels = sorted(listed.union(*(parse_set(line.distinct_from) for line in lines)))
    rules = []
    for rule, _, rule_levels in parsed:
        values = [float(levels.index(level)) for level in rule_levels] or rule.values
        rules.append(replace(rule, column=j, is_category=kind == CATEGORY, values=values))
    return kind, levels or [_ANY], rules


def _refuse_clashes(rules: list[Rule], lines: list[Line], is_credit: bool) -> None:
    """No rule may stand twice, and no two bins of the credit form may share a value."""
    axis = axis_of(rules)
    masks = np.array([rule.mask(axis) for rule in rules])
    for at, line in enumerate(lines):
        clashes = (masks[:at] & masks[at]).any(1) if is_credit else (masks[:at] == masks[at]).all(1)
        if clashes.any():
            verb, other = "overlaps" if is_credit else "repeats", lines[clashes.argmax()]
            raise InputError(f"{line.place}: the rule {verb} that of {_line_of(other.place)}.")


def _refuse_holes(rules: list[Rule], lines: list[Line], kind: str, levels: list[str]) -> None:
    """In the credit form every value needs a bin. One without would score 0 points unnoticed."""
    axis, name = axis_of(rules), lines[0].input
    masks = np.array([rule.mask(axis) for rule in rules])
    is_hole, n_cuts = ~masks.any(axis=0), axis.cuts.size
    if not is_hole.any():
        return
    at = int(is_hole.argmax())
    if at == axis.size - 1:
        what, rule = "a missing value", "is missing"
    elif axis.is_category and at < n_cuts:
        level = levels[int(axis.cuts[at])]
        what, rule = f"the level {level!r}", f"in {set_text([level])}"
    elif axis.is_category:
        listed = [levels[int(code)] for code in axis.cuts]
        what, rule = "the other levels", f"not in {set_text(listed)}" if listed else "is filled"
    elif kind == BOOLEAN:
        what, rule = f"the value {bool(at)}", f"= {bool(at)}"
    elif at > n_cuts:
        code = exact_text(axis.specials[at - n_cuts - 1])
        what, rule = f"the value {code}", f"= {code}"
    else:
        beside = lines[masks[:, at - 1 if at else is_hole.argmin()].argmax()]
        raise InputError(
            f"{beside.place}: no bin holds the numbers next to this one. Change a cut in both of "
            f"its bins."
        )
    raise InputError(
        f"{lines[0].place}: no bin of {name!r} holds {what}. Add a line with the rule "
        f"`{name} {rule}`, or widen a bin."
    )


def _bin_order(rule: Rule) -> tuple[bool, bool, float]:
    """Ranges from low to high, or levels before the others, and then codes and a missing value."""
    is_later = rule.kind == APART if rule.is_category else rule.kind != APART
    return rule.kind == MISSING, is_later, -np.inf if rule.low is None else rule.low


def card_of_lines(rows: Sequence[Sequence]) -> EditedCard:
    """The card of some lines, each a `Line` or the list of its fields."""
    lines = [Line(*row) for row in rows]
    by_input: dict[str, list[Line]] = {}
    for line in lines:
        by_input.setdefault(line.input, []).append(line)
    if len(bases := by_input.pop(BASE, [])) > 1:
        raise InputError(f"{bases[1].place}: the card has a base already.")
    base = bases[0] if bases else None
    scale = None if base is None else parse_scale(base)
    if not by_input:
        raise InputError("the card has no rule.")
    meaning = _meaning(lines, base)
    kinds, levels, words, rules = {}, {}, {}, []
    for j, own_lines in enumerate(by_input.values()):
        kind, own_levels, input_rules = _column(j, own_lines)
        _refuse_clashes(input_rules, own_lines, base is not None)
        if base is not None:
            _refuse_holes(input_rules, own_lines, kind, own_levels)
            input_rules.sort(key=_bin_order)
        rules += input_rules
        if listed := {word for line in own_lines for word in parse_set(line.as_missing)}:
            words[str(j)] = sorted(listed)
        if kind == CATEGORY:
            levels[str(j)] = own_levels
        elif kind != NUMBER:
            kinds[str(j)] = kind
    if base is None or scale is None:
        ranker = Ranker(Card(rules), np.ones(len(by_input)))
    else:
        pdo, anchor, odds = scale
        ranker = credit_ranker(Card(rules, base.points, anchor), pdo, odds)
    schema = Schema(len(by_input), list(by_input), levels, True, kinds, words=words)
    schema = replace(schema, label=meaning.label, positive=list(meaning.positive) or None)
    empty = Profile.of(np.zeros(0, np.int64), [np.zeros(0)], [np.zeros(0)], np.zeros((1, 1)))
    return EditedCard(Model(schema, np.arange(2), [ranker], profile=empty), lines)


def read_card(source: str | Path | Frame) -> EditedCard:
    """Read and check a card.

    Parameters
    ----------
    source : str, Path or data frame
        Delimited text, a workbook or a frame, with the columns `input`, `rule` and `points`.

    Returns
    -------
    EditedCard

    Raises
    ------
    InputError
        With the line and the cause.
    """
    return card_of_lines(read_lines(source))
