"""A rule as a person writes it, and back."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np

from sparseauc.data.columns import BOOLEAN, CATEGORY, DATE, DURATION, NUMBER
from sparseauc.data.numerals import unmistakable
from sparseauc.families.cards.features import AMONG, APART, MISSING, Rule
from sparseauc.model.schema import Schema
from sparseauc.model.wording import bound, exact_text, just_below, value_text

_FORMS = "such as x > 60, 30 < x <= 60, x = -9, x in {a, b} or x is missing"
_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "−": "-", "\xa0": " "})
_NUMERAL = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_QUOTES = "\"'"
_EPOCH = date(1970, 1, 1)


def _quoted(level: str) -> str:
    is_plain = level == level.strip() and not re.search(r'[,{}"\n\r]', level)
    return level if is_plain else '"' + level.replace('"', '""') + '"'


def set_text(levels: Iterable[str]) -> str:
    """Such as `{Sales, "Self, part-time"}`."""
    return f"{{{', '.join(map(_quoted, levels))}}}"


def parse_set(text: str) -> tuple[str, ...]:
    """The levels of a `set_text`, with or without its braces."""
    inner = text.removeprefix("{").removesuffix("}")
    levels = next(csv.reader([inner], skipinitialspace=True), [])
    is_quoted = ['"' + level.replace('"', '""') + '"' in inner for level in levels]
    return tuple(one if kept else one.strip() for one, kept in zip(levels, is_quoted, strict=True))


def rule_text(rule: Rule, schema: Schema) -> str:
    """Such as "30 < age <= 60", or "months > 6, or -9 or missing"."""
    outside = [code for code in rule.also or () if not rule.covers(np.array(code))]
    further = [value_text(schema, rule.column, code, exact_text) for code in outside]
    if rule.or_missing:
        further.append("missing")
    words = _condition_text(rule, schema)
    return f"{words}, or {' or '.join(further)}" if further else words


def _condition_text(rule: Rule, schema: Schema) -> str:
    j, name = rule.column, schema.input_names()[rule.column]

    def text(value: float) -> str:
        return value_text(schema, j, value, exact_text)

    if rule.kind == MISSING or not (rule.values or rule.low is not None or rule.high is not None):
        return f"{name} is {'missing' if rule.kind == MISSING else 'filled'}"
    if rule.is_category:
        listed = set_text(map(text, rule.values))
        return f"{name} {'in' if rule.kind == AMONG else 'not in'} {listed}"
    if rule.kind == AMONG:
        return f"{name} = {' or '.join(map(text, rule.values))}"
    if schema.kind(j) == BOOLEAN and (truths := rule.covers(np.arange(2))).sum() == 1:
        return f"{name} = {truths[1]}"
    words = f"{name} is filled" if rule.low is rule.high else name
    if rule.high is not None:
        high, is_open = bound(rule.high)
        words += f" {'<' if is_open else '<='} {text(high)}"
    if rule.low is not None:
        low, is_closed = bound(rule.low)
        sign = "=" if is_closed else ""
        words = (
            f"{name} >{sign} {text(low)}" if rule.high is None else f"{text(low)} <{sign} {words}"
        )
    apart = [text(code) for code in rule.values if rule.covers(np.array(code))]
    return f"{words}, except {' and '.join(apart)}" if apart else words


class Written(NamedTuple):
    """A rule that was read: the kind of column that it needs, if it tells, and any levels."""

    rule: Rule
    kind: str | None = None
    levels: tuple[str, ...] = ()


def _two_readings(numeral: str) -> str:
    """The message for a number such as 1,500. It spells each reading so that it has no other."""
    whole, decimal = re.sub("[.,]", "", numeral), float(numeral.replace(",", "."))
    return f"{numeral!r} may mean {whole} or {unmistakable(decimal)}; write one of those"


def _numerals(text: str, name: str) -> list[str]:
    """The numbers with a point or a comma in a rule on `name`, apart from those in its levels."""
    condition = re.sub(rf"(?is)\{{.*\}}|(?<![\d.,]){re.escape(name)}(?![\d.,])", " ", text)
    return re.findall(r"\d+(?:[.,]\d+)+(?:[eE][+-]?\d+)?", condition)


def doubtful_point(rules: Sequence[tuple[str, str]]) -> tuple[int, str] | None:
    """Find the first rule in which a point may mark thousands, and return its place and the cause.

    Each rule is its text and the name of its input. A card that we wrote may have 1.234, but has
    neither a final zero, as in 1.500, nor a decimal comma.
    """
    numerals = [(at, one) for at, rule in enumerate(rules) for one in _numerals(*rule)]
    has_comma = any("," in numeral for _, numeral in numerals)
    for at, numeral in numerals:
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", numeral) and (has_comma or numeral[-1] == "0"):
            return at, _two_readings(numeral)
    return None


def _value(text: str) -> tuple[float, str]:
    text = text.strip().lower()
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return float((date.fromisoformat(text) - _EPOCH).days), DATE
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise ValueError(_two_readings(text))
    text = re.sub(r"(?<=\d),(?=\d)", ".", text, count=1)
    if not (match := re.fullmatch(rf"({_NUMERAL})( *days?)?", text)) or abs(float(match[1])) > 1e38:
        raise ValueError(f"{text!r} is no number such as 1500.5, nor a date such as 2024-12-31")
    return float(match[1]), DURATION if match[2] else NUMBER


def _range(before: str, after: str, value: Callable[[str], float]) -> Rule:
    after, *further = re.split(r"(?i),? +or +", after)
    after, *apart = re.split(r"(?i),? *except ", after, maxsplit=1)
    codes = [value(one) for listing in apart for one in re.split(r"(?i), +| and ", listing)]
    left = re.fullmatch(r"(.+?)(<=?) *", before)
    right = re.fullmatch(r"([<>]=?)(.+)|(?i:is filled)", after.strip())
    if not right or (before.strip() and not (left and (right[1] or "").startswith("<"))):
        raise ValueError(f"a rule has a form {_FORMS}")
    ends: dict[str, float] = {}
    conditions = [(left[2].replace("<", ">"), left[1])] if left else []
    if right[1]:
        conditions.append((right[1], right[2]))
    for sign, text in conditions:
        cut = just_below(value(text)) if sign in (">=", "<") else value(text)
        ends["low" if ">" in sign else "high"] = cut
    if ends.get("low", -np.inf) >= ends.get("high", np.inf):
        raise ValueError("no number lies in that range")
    also = [value(code) for code in further] or None
    return Rule(0, False, APART, codes, ends.get("low"), ends.get("high"), also=also)


def parse_rule(text: str, name: str) -> Written:
    """The rule on the input `name`, which `text` may leave out. Raises `ValueError`."""
    condition = re.sub(r"(?i),? +or +(is +)?missing$", "", text)
    written = _parse_condition(condition, name)
    return written._replace(rule=replace(written.rule, or_missing=condition != text))


def _parse_condition(text: str, name: str) -> Written:
    kinds: list[str] = []

    def value(spelt: str) -> float:
        number, kind = _value(spelt)
        kinds.append(kind)
        return number

    start = r"((?:[^<>=≤{]+(?:<=?|≤) *)??)"
    named = re.fullmatch(rf"(?is){start}{re.escape(name)}\s*((?:[<>=≤≥]|is |in |not ).*)", text)
    before, after = named.groups() if named else ("", text)
    if not before and (match := re.fullmatch(r"(?is)(not )?in *(\{.+\})", after)):
        levels = parse_set(match[2])
        return Written(Rule(0, True, APART if match[1] else AMONG, []), CATEGORY, levels)
    before, after = before.translate(_SIGNS), after.translate(_SIGNS)
    if not before and re.fullmatch(r"(?i)(is )?missing", after):
        return Written(Rule(0, False, MISSING, []))
    if not before and (match := re.fullmatch(r"(?i)==? *(true|false)", after)):
        ends = (0.0, None) if match[1].lower() == "true" else (None, 0.0)
        return Written(Rule(0, False, APART, [], *ends), BOOLEAN)
    if not before and (match := re.fullmatch(r"==?(.+)", after)):
        listed = [one.strip() for one in re.split("(?i) or ", match[1])]
        if any(re.match(r"[^-+.\d]", one) for one in listed):
            levels_rule = f"{name} in {set_text(one.strip(_QUOTES) for one in listed)}"
            raise ValueError(
                f"`=` takes a number, a date, True or False. For a category, write `{levels_rule}`"
            )
        rule = Rule(0, False, AMONG, list(map(value, listed)))
    else:
        rule = _range(before, after, value)
    if len(set(kinds)) > 1:
        raise ValueError("it mixes kinds of values")
    return Written(rule, kinds[0] if kinds else None)
