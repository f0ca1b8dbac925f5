"""A card as tables for people: its rules, and the risk at each total."""

import re
import unicodedata

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame, sigmoid
from sparseauc.families.cards.card_file import BASE, SCALE, Meaning
from sparseauc.families.cards.features import MISSING, Card, Rule
from sparseauc.families.cards.points import credit_scale
from sparseauc.families.cards.rule_text import rule_text, set_text
from sparseauc.model.levels import Levels
from sparseauc.model.measures import Z_95
from sparseauc.model.model import Model
from sparseauc.model.schema import Schema
from sparseauc.model.wording import number_text

_LEAST_SCATTER = 0.1  # in log-odds
_SHOWN_TOTALS = 40  # as many as fit on one page
_CERTAIN = 0.99  # risks above it look alike in print


def card_of(model: Model) -> Card:
    """The features of a card's model."""
    assert isinstance(card := model.rankers[0].features, Card)
    return card


def meaning_of(model: Model) -> Meaning:
    """The direction of a card's points, and the outcome whose risk they give."""
    card, label = card_of(model), model.roles.label or model.schema.label
    if card.totals is None:  # it has met no rows, and knows only what its file stated
        return Meaning(card.direction, label, tuple(model.schema.positive or ()))
    return Meaning(card.direction, label, tuple(model.file_positive))


def look_alikes(rules: list[Rule], schema: Schema) -> list[str]:
    """The levels that no rule of an input lists, but that could pass for one that is listed."""
    if not rules[0].is_category:
        return []
    levels = schema.levels[str(rules[0].column)]
    listed = {levels[int(code)] for rule in rules for code in rule.values}
    finder = Levels(sorted(listed))
    return [level for level in levels if level not in listed and finder.candidates(level)]


def _missing_words(model: Model) -> dict[str, str]:
    """By input, the set of words that stood among its numbers and count as missing values."""
    names = model.schema.input_names()
    words = {names[j]: model.schema.column(j).words for j in card_of(model).by_input}
    return {name: set_text(input_words) for name, input_words in words.items() if input_words}


def rules_frame(model: Model) -> Frame:
    """A row for each rule, with its rows and their rate in training. Any base leads."""
    card, names, rows = card_of(model), model.schema.input_names(), []
    twins = {}
    for (j, rules), table in zip(card.by_input.items(), card.lookups, strict=True):
        counts = np.full((table.values.size, 2), np.nan) if table.stats is None else table.stats
        for rule in rules:
            total, positives = rule.mask(table.axes[0]) @ counts[:, :2]
            text = rule_text(rule, model.schema)
            rows.append((names[j], text, rule.points, total, positives / (total or np.nan)))
        if levels := look_alikes(rules, model.schema):
            twins[names[j]] = set_text(levels)
    if card.base is not None:
        pdo, odds = credit_scale(card, model.rankers[0].calibration)
        total, positives = counts[:, :2].sum(axis=0)
        rows.insert(
            0, (BASE, SCALE.format(card.anchor, odds, pdo), card.base, total, positives / total)
        )
    frame = pd.DataFrame(rows, columns=["input", "rule", "points", "rows", "rate"])
    frame["meaning"] = meaning_of(model).text()
    for heading, sets in (("distinct_from", twins), ("as_missing", _missing_words(model))):
        if sets:
            frame[heading] = [sets.get(name, "") for name in frame["input"]]
    return frame.astype({"rows": np.int64}) if np.all(frame["rows"] % 1 == 0) else frame


def risks_frame(model: Model) -> Frame:
    """A row for each total from the least to the greatest that the rules can give."""
    card, calibration = card_of(model), model.rankers[0].calibration
    least, most = (int(sum(end(table.values) for table in card.points())) for end in (min, max))
    totals = np.arange(least, most + 1)
    odds = calibration.slope * card.direction * (totals - (card.base or 0)) + calibration.intercept
    counts, errors = np.full((totals.size, 2), np.nan), np.nan
    if card.totals is not None:
        counts[:] = 0
        counts[np.rint(card.totals[:, 0]).astype(np.intp) - least] = card.totals[:, 1:]
        # The information that the rows hold on the calibration's intercept and slope.
        rows, positives = counts.T / model.schema.weight_unit
        h = rows * sigmoid(odds) * sigmoid(-odds) + 1e-300
        squares = (totals - h @ totals / h.sum()) ** 2
        # The totals' true log-odds scatter about that line, and chosen rules blur its slope.
        scatter = np.sum((positives - rows * sigmoid(odds)) ** 2 - h) / (h @ h + 1e-300)
        errors = 1 / h.sum() + 2 * squares / (h @ squares + 1e-300)
        errors = np.sqrt(errors + max(scatter, 0) + _LEAST_SCATTER**2)
    ends = {"low": sigmoid(odds - Z_95 * errors), "high": sigmoid(odds + Z_95 * errors)}
    seen = {"rows": counts[:, 0], "positives": counts[:, 1]}
    return pd.DataFrame({"points": totals, "risk": sigmoid(odds), **ends, **seen})


def percent(share: float) -> str:
    """With two significant digits, and never as 0% or 100% unless it is."""
    if np.isnan(share):
        return ""
    if 0 < share < 1e-5 or 0.995 <= share < 1:
        return "<0.001%" if share < 0.5 else ">99%"
    rounded = float(f"{share:.2g}")
    return f"{share:.{max(0, -int(np.floor(np.log10(rounded or 1))) - 1)}%}"


def note(model: Model) -> str:
    """How to use the card, and what it does with a missing value."""
    words = [
        f"In {_isolated(name)}, any of {missing_words} counts as missing."
        for name, missing_words in _missing_words(model).items()
    ]
    return " ".join([_instructions(model), *words])


def _instructions(model: Model) -> str:
    card, stated = card_of(model), meaning_of(model)
    meaning = stated._replace(label=_isolated(stated.label or "")).text()
    if card.base is None:
        missing = "meets no rule, so it adds no points"
        if any(rule.kind == MISSING or rule.or_missing for rule in card.rules):
            missing = 'meets only the rules that end in "missing"'
        return (
            f"Add the points of every rule that holds. {meaning}. A missing value is not a zero: "
            f"it {missing}."
        )
    pdo, odds = credit_scale(card, model.rankers[0].calibration)
    return (
        f"Add the base and the points of one bin of each input. {meaning}. A total of "
        f"{card.anchor:g} stands for odds of {number_text(odds)} to 1 against it, and "
        f"{number_text(pdo)} more points double them. A missing value is not a zero: it takes the "
        f'bin that ends in "missing".'
    )


def _isolated(name: str) -> str:
    """A name that, if it is written from right to left, leaves the signs beside it in order."""
    if any(unicodedata.bidirectional(character) in ("R", "AL") for character in name):
        return f"\N{FIRST STRONG ISOLATE}{name}\N{POP DIRECTIONAL ISOLATE}"
    return name


def _bin_text(name: str, rule: str) -> str:
    """A rule of the credit form, beside its input's name."""
    if name == BASE:
        return "everyone"
    if rule.startswith(f"{name} "):
        condition = rule.removeprefix(f"{name} ").removeprefix("is ")
        return re.sub(r"(?s)^not in \{.*\}", "any other level", condition)
    return rule.replace(f" {name} <", " x <", 1)


def shown_rules(model: Model) -> list[dict[str, str]]:
    """The rules as text. The credit form names each input once."""
    frame = rules_frame(model)
    rows: list[dict[str, str]] = []
    for rule, is_later in zip(frame.itertuples(), frame["input"].duplicated(), strict=True):
        row = {"Rule": rule.rule.replace(rule.input, _isolated(rule.input), 1)}
        if card_of(model).base is not None:
            row = {"Input": "" if is_later else rule.input, "Bin": _bin_text(rule.input, rule.rule)}
        row["Points"] = (
            f"{rule.points:+d}" if rule.points and rule.input != BASE else str(rule.points)
        )
        if not np.isnan(rule.rows):
            row |= {"Rows": f"{rule.rows:,.0f}", "Rate": percent(rule.rate)}
        was_never_missing = is_later and row.get("Bin") == "missing" and not rule.rows
        if was_never_missing and row["Points"] == rows[-1]["Points"]:
            rows[-1]["Bin"] += ", or missing"
        else:
            rows.append(row)
    return rows


def _span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def _bands(frame: Frame) -> NDArray[np.int64]:
    """The band of each total in a `risks_frame`.

    Few totals have one each. Many share bands of a round width, and the two outer bands then
    reach as far as the rules can, beyond the totals of training and those of a certain outcome.
    """
    totals = frame["points"].to_numpy()
    if totals.size <= _SHOWN_TOTALS:
        return totals
    seen = frame[frame["rows"] > 0]
    seen = seen["points"][seen["risk"] <= max(_CERTAIN, seen["risk"].min())].to_numpy()
    widths = (digit * 10**power for power in range(9) for digit in (1, 2, 5))
    width = next(w for w in widths if seen[-1] // w - seen[0] // w < _SHOWN_TOTALS)
    return totals.clip(seen[0], seen[-1]) // width


def shown_risks(model: Model) -> list[dict[str, str]]:
    """The risks as text. Every total that the rules can give lies in exactly one row."""
    frame, rows = risks_frame(model), []
    for _, band in frame.groupby(_bands(frame)):
        first, last = band.iloc[0], band.iloc[-1]
        rows.append(
            {
                "Total": _span(f"{first.points:.0f}", f"{last.points:.0f}"),
                "Risk": _span(percent(first.risk), percent(last.risk)),
                "95% interval": _span(percent(band["low"].min()), percent(band["high"].max())),
            }
        )
    return rows
