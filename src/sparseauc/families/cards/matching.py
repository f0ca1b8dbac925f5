"""Match a given card to rows: find its class, its columns and the spellings of its levels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame, Table, is_sparse
from sparseauc.core.errors import InputError, unknown_name, warn
from sparseauc.data.columns import BOOLEAN, CATEGORY, EMPTY, NUMBER, match_name, notes_of
from sparseauc.data.frames import column_at
from sparseauc.data.labels import loose, spelling
from sparseauc.families.cards.features import Card
from sparseauc.families.cards.sheets import card_of, look_alikes
from sparseauc.model.alignment import is_numbered
from sparseauc.model.levels import Levels, count_levels
from sparseauc.model.model import Model
from sparseauc.model.schema import Schema, is_frame

_SAME_TRUTH = {"true": "1", "false": "0", "1": "true", "0": "false"}


def _columns_of(model: Model, names: list[str], places: Mapping[str, str]) -> dict[int, int]:
    """For each column that a card reads, the position of its name among `names`."""
    columns: dict[int, int] = {}
    for at in card_of(model).by_input:
        name = model.schema.input_names()[at]
        if (heading := match_name(name, names)) is None:
            place = places.get(name, "the card")
            raise InputError(f"{place}: {unknown_name('column', name, names)}"[:600])
        if names.index(heading) in columns.values():
            place = places.get(name, "the card")
            raise InputError(f"{place}: {name!r} is spelt differently on an earlier line.")
        columns[at] = names.index(heading)
    return columns


def label_among(X: Table, y: NDArray, stated: Sequence[str]) -> Any:
    """The label in `y` that is one of a card's `stated` ones, or None if there is none."""
    wanted, labels = {loose(spelling(label)) for label in stated}, np.unique(y).tolist()
    if is_frame(X) and labels == [0, 1]:  # `read_dataset` notes what its 1 and 0 stand for
        for mark, side in ((1, "positive"), (0, "negative")):
            if wanted.intersection(map(loose, notes_of(X).get(side) or ())):
                return mark
    wanted |= {_SAME_TRUTH[label] for label in wanted & _SAME_TRUTH.keys()}
    return next((label for label in labels if loose(spelling(label)) in wanted), None)


def only_inputs(model: Model, table: Table, places: Mapping[str, str]) -> Table:
    """A table of the same shape, with zeros in every column that the card does not read."""
    names = [f"x{j}" for j in range(table.shape[1])]
    if is_frame(table) and not is_numbered(table):
        names = list(map(str, table.columns))
    is_kept = np.isin(np.arange(len(names)), list(_columns_of(model, names, places).values()))
    if is_sparse(table):
        table = table.copy()
        table.data[~is_kept[table.indices]] = 0
        return table
    if not is_frame(table):
        return np.where(is_kept, table, 0)
    table = table.copy(deep=False)
    for j in np.flatnonzero(~is_kept):
        table.isetitem(j, np.zeros(len(table)))
    return table


def _spellings(wanted: list[str], card_levels: list[str], known: list[str]) -> dict[str, str]:
    """The level among the rows' `known` ones that each `wanted` level of a card stands for.

    A level of the rows that the card has as well, among its `own`, stands for no other.
    """
    finder, taken, spellings = Levels(known), set(card_levels), {}
    for level in wanted:
        code = finder.code(level)
        if code >= 0 and (known[int(code)] == level or known[int(code)] not in taken):
            spellings[level] = known[int(code)]
            taken.add(spellings[level])
    return spellings


def matched(model: Model, schema: Schema, places: Mapping[str, str]) -> tuple[Card, Schema]:
    """A model's card on the columns of `schema`, which gains any level that only the card has."""
    card, names, old = card_of(model), schema.input_names(), model.schema
    levels, words, rules = dict(schema.levels), dict(schema.words or {}), []
    for at, j in _columns_of(model, names, places).items():
        input_rules, place = card.by_input[at], places.get(old.input_names()[at], "the card")
        kind, wanted = schema.kind(j), old.kind(at)
        is_bare = all(not rule.values and rule.low is rule.high for rule in input_rules)
        is_alike = kind == wanted or {kind, wanted} <= {NUMBER, BOOLEAN}
        if kind == EMPTY or not (is_alike or is_bare):
            held = "nothing usable" if kind == EMPTY else f"a {kind}"
            raise InputError(f"{place}: the rule is on a {wanted}, but {names[j]!r} holds {held}.")
        if kind != CATEGORY and (stated := old.column(at).words):
            words[str(j)] = sorted({*stated, *schema.column(j).words})
        codes = {}
        if kind == CATEGORY and not is_bare:
            written, known = old.levels[str(at)], levels[str(j)]
            listed = {code: written[int(code)] for rule in input_rules for code in rule.values}
            spelt = _spellings(list(listed.values()), written, known)
            absent = [level for level in listed.values() if level not in spelt]
            for level in absent:
                warn(f"{place}: {names[j]!r} is seldom or never {level!r} in these rows.")
            levels[str(j)] = list(dict.fromkeys([*known, *absent, *look_alikes(input_rules, old)]))
            positions = {level: float(new) for new, level in enumerate(levels[str(j)])}
            codes = {code: positions[spelt.get(level, level)] for code, level in listed.items()}
        for rule in input_rules:
            values = [codes.get(value, value) for value in rule.values]
            rules.append(replace(rule, column=j, is_category=kind == CATEGORY, values=values))
    return Card(rules, card.base, card.anchor), replace(schema, levels=levels, words=words)


def with_levels_of(model: Model, frame: Frame) -> Model:
    """A file's model that tells a listed level from its look-alikes, where `frame` holds both.

    Without them, 250.1 would pass for another spelling of 250.10.
    """
    names, levels = list(map(str, frame.columns)), dict(model.schema.levels)
    for j, card_levels in model.schema.levels.items():
        if heading := match_name(model.schema.input_names()[int(j)], names):
            present = count_levels(column_at(frame, names.index(heading)))
            finder = Levels([level for level in card_levels if level in present])
            twins = [level for level in present if finder.candidates(level)]
            levels[j] = list(dict.fromkeys([*card_levels, *twins]))
    return replace(model, schema=replace(model.schema, levels=levels))
