"""Draw rows from a population whose risks are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from simulated.cases import Case
from sparseauc.core.arrays import Frame

LABEL, WEIGHT, PERSON, MONTH = "outcome", "weight", "person", "month"
# Nothing in this name says that the column is an id.
UNDECLARED_ID = "ref"
_VISITS, _SHOPS, _OVERSAMPLING, _THINNING = 5, 3000, 5, 4
_SEGMENTS = {"retail": 0.0, "trade": 0.9, "public": -0.6, "online": 0.4}
_INTERCEPT = -3.7


@dataclass(frozen=True)
class Rows:
    """A table as a user would have it, and the true columns behind each row's log-odds."""

    table: Frame
    true_columns: NDArray

    def take(self, positions: NDArray) -> "Rows":
        return Rows(self.table.iloc[positions].reset_index(drop=True), self.true_columns[positions])

    @property
    def labels(self) -> NDArray:
        return self.table[LABEL].to_numpy()

    @property
    def weights(self) -> NDArray:
        return self.table[WEIGHT].to_numpy() if WEIGHT in self.table else np.ones(len(self.table))


def roles(case: Case) -> dict[str, str]:
    """The columns that the user declares. A timestamp and an undeclared id are not among them."""
    declared = {}
    if case.rows.endswith("a person") and case.columns != "undeclared id":
        declared["group"] = PERSON
    if case.time in ("monthly snapshots", "swinging rate"):
        declared["time"] = MONTH
    if case.weights != "none":
        declared["weight"] = WEIGHT
    return declared


def _inputs(
    case: Case, person: NDArray, rng: np.random.Generator
) -> tuple[Frame, NDArray, NDArray]:
    """The input columns, the true columns, and their coefficients."""
    count, people = len(person), person.max() + 1
    income, balance, score, age = rng.standard_normal((4, people))[:, person]
    if case.rows == "many labels a person":
        balance = rng.standard_normal(count)
    segment = rng.choice(len(_SEGMENTS), people, p=[0.4, 0.25, 0.2, 0.15])[person]
    table = pd.DataFrame(
        {
            "income": np.round(3000 * np.exp(0.5 * income)),
            "balance": np.round(500 + 200 * balance, 2),
            "score": np.round(600 + 70 * score),
            "segment": np.array(list(_SEGMENTS))[segment],
            "age": np.round(45 + 9 * age),
            "noise": np.round(rng.standard_normal(count), 3),
        }
    )
    terms = [(income, -0.9), (balance, 0.7), (score, -0.6)]
    terms += [(segment == at, effect) for at, effect in enumerate(_SEGMENTS.values()) if effect]
    affected = rng.random(people)[person]
    if case.columns == "missing values":
        table["balance"] = table["balance"].mask(affected < 0.2)
        terms[1:2] = [(np.where(affected < 0.2, 0, balance), 0.7), (affected < 0.2, 0.6)]
    elif case.columns == "codes":
        table["score"] = table["score"].mask(affected < 0.1, 9999)
        terms[2:3] = [(np.where(affected < 0.1, 0, score), -0.6), (affected < 0.1, 1.0)]
    elif case.columns == "many levels":
        table["shop"] = np.char.add("shop ", (_SHOPS * affected**2).astype(int).astype(str))
    elif case.columns == "mostly zeros":
        arrears = np.round(rng.lognormal(5, 1, people))[person] + 1
        table["arrears"] = np.where(affected < 0.08, arrears, 0)
        terms.append((affected < 0.08, 1.3))
    values, coefficients = zip(*terms, strict=True)
    return table, np.column_stack(values).astype(float), np.array(coefficients)


def _dates(
    case: Case, person: NDArray, year: int, rng: np.random.Generator
) -> tuple[dict[str, NDArray], NDArray]:
    """The column of dates, if there is one, and its effect on the log-odds."""
    count = len(person)
    # The rows of one person fall in consecutive months.
    month = (rng.integers(12, size=person.max() + 1)[person] + np.arange(count) % _VISITS) % 12
    if case.time == "timestamp":
        day = rng.random(count) * 365
        moments = np.datetime64(f"{year}-01-01") + (day * 86400).astype("timedelta64[s]")
        return {"created": moments}, np.where(day > 351, -2.0, 0)  # the last fortnight is calm
    if case.time == "none":
        return {}, np.zeros(count)
    swing = 0.5 * np.sin(month * np.pi / 3) if case.time == "swinging rate" else np.zeros(count)
    return {MONTH: (np.datetime64(f"{year}-01") + month).astype("datetime64[s]")}, swing


def population(
    case: Case, count: int, year: int, rng: np.random.Generator, shift: float = 0
) -> Rows:
    """Rows of new people in `year`, before any sampling. `shift` is added to the log-odds."""
    person = np.arange(count) // (_VISITS if case.rows.endswith("a person") else 1)
    table, true_columns, coefficients = _inputs(case, person, rng)
    dates, season = _dates(case, person, year, rng)
    log_odds = _INTERCEPT + shift + true_columns @ coefficients + season
    if case.rows == "many labels a person":
        log_odds += 0.7 * rng.standard_normal(person.max() + 1)[person]
    labels = rng.random(count) < expit(log_odds)
    if case.rows == "one label a person":
        labels = labels[person * _VISITS]
    table = table.assign(**dates)
    ids = year * 10**6 + rng.permutation(person.max() + 1)[person]
    if case.columns == "undeclared id":
        table[UNDECLARED_ID] = ids
    elif "group" in roles(case):
        table[PERSON] = ids
    if case.weights == "counts":
        table[WEIGHT] = rng.integers(1, 6, count)
    elif case.weights == "money":
        table[WEIGHT] = np.round(table["income"] / 30 * rng.lognormal(0, 0.4, count), 2)
    table[LABEL] = labels.astype(int)
    return Rows(table, true_columns)


def _sampled(case: Case, rows: Rows, rng: np.random.Generator) -> Rows:
    """The rows that a sample keeps, each weighted by the inverse of its chance."""
    if case.weights == "thinned negatives":
        weights = np.where(rows.labels == 1, 1, _THINNING)
    elif case.weights == "survey":
        poor, in_trade = rows.table["income"] < 2000, rows.table["segment"] == "trade"
        weights = np.where(poor, 1.25, 4.5) * np.where(in_trade, 0.8, 1)
    else:
        return rows
    weighted = Rows(rows.table.assign(**{WEIGHT: weights}), rows.true_columns)
    return weighted.take(np.flatnonzero(rng.random(len(weights)) * weights < 1))


def file_of(case: Case, count: int, year: int, rng: np.random.Generator, shift: float = 0) -> Rows:
    """A file as the case's user collects it: about `count` rows, before any are copied."""
    drawn = 3 * count if case.weights in ("thinned negatives", "survey") else count
    rows = _sampled(case, population(case, drawn, year, rng, shift), rng)
    positions = np.arange(len(rows.table))
    if case.rows == "copied":
        positions = positions.repeat(rng.integers(1, 4, len(positions)))
    elif case.rows == "oversampled":
        positions = positions.repeat(np.where(rows.labels == 1, _OVERSAMPLING, 1))
    rows = rows.take(rng.permutation(positions))
    if case.rows == "sorted by label":
        rows = rows.take(np.argsort(rows.labels, kind="stable"))
        if case.columns == "undeclared id":  # a counter of the sorted rows gives the label away
            rows.table[UNDECLARED_ID] = year * 10**6 + np.arange(len(rows.table))
    return rows
