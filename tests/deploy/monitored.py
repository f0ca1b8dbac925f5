"""Populations whose risks are known, and the faults that monitoring must name in them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

_SHOPS = 3000
_EFFECTS = 0.5 * np.random.default_rng(99).normal(size=_SHOPS)
_SHOP_SHARES = 1 / np.arange(10, _SHOPS + 10)
_SHOP_NAMES = np.array([f"S{shop:04d}" for shop in range(_SHOPS)], object)


class Rows(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None


def draw(n, seed, trait="plain", later=False):
    """About n rows with one trait. `later` rows are fresh ones, which are never thinned."""
    rng = np.random.default_rng(seed)
    size = {"people": 8, "one label": 8, "copies": 5}.get(trait, 1)
    person = np.arange(n) // size

    def each(values):
        return values[person]

    owed = each(np.where(rng.random(n) < 0.1, rng.lognormal(5, 1.2, n), 0).round(2))
    X = pd.DataFrame(
        {
            "age": each(rng.normal(45, 12, n).round()),
            "income": each(np.where(rng.random(n) < 0.1, np.nan, rng.lognormal(8, 0.7, n).round())),
            "owed": owed,
            "plan": each(
                rng.choice(["basic", "plus", "gold", "staff"], n, p=[0.5, 0.3, 0.18, 0.02])
            ),
            "visits": each(rng.normal(size=n)) if trait == "copies" else rng.normal(size=n),
        }
    )
    odds = -3.3 - (X.age - 45) / 15 - np.log(X.income.fillna(2000) / 3000) + (X.plan == "plus")
    odds += np.where(owed > 0, np.log1p(owed) - 3.5, 0) + 0.5 * X.visits * (trait != "one label")
    if trait == "shops":
        shop = rng.choice(_SHOPS, n, p=_SHOP_SHARES / _SHOP_SHARES.sum())
        X["shop"], odds = _SHOP_NAMES[shop], odds + _EFFECTS[shop]
    if trait == "dates":
        days = rng.integers(0, 30, n) + 730 if later else rng.integers(0, 730, n)
        X["day"] = pd.Timestamp("2022-01-01") + pd.to_timedelta(days, "D")
    chance = each(rng.random(n)) if trait in ("one label", "copies") else rng.random(n)
    y = pd.Series(chance < expit(odds), name="late")
    if trait == "thinned" and not later:
        kept = y | (rng.random(n) < 0.1)
        return Rows(X[kept], y[kept], np.where(y[kept], 1.0, 10.0))
    if trait == "money":
        return Rows(X, y, X.income.fillna(3000).to_numpy() ** 1.5)
    return Rows(X, y, groups=person if trait in ("people", "one label") else None)


def _share(rows, share):
    return np.random.default_rng(0).random(len(rows.y)) < share


def _with(rows, **columns):
    return rows._replace(X=rows.X.assign(**columns))


def _doubled(rows):
    """Half of the negatives are dropped, so the rate nearly doubles."""
    kept = rows.y.to_numpy() | _share(rows, 0.45)
    return Rows(*(None if part is None else part[kept] for part in rows))


# By the kind, column and direction of the finding that names it.
FAULTS = {
    ("rescaled", "income", "up"): lambda rows: _with(rows, income=rows.X.income * 100),
    ("rescaled", "owed", "down"): lambda rows: _with(rows, owed=rows.X.owed / 100),
    ("missing", "age", "up"): lambda rows: _with(rows, age=rows.X.age.mask(_share(rows, 0.3))),
    ("new_levels", "plan", "up"): lambda rows: _with(
        rows, plan=rows.X.plan.mask(_share(rows, 0.05), "trial")
    ),
    ("rate", None, "up"): _doubled,
    ("ranking", None, "down"): lambda rows: rows._replace(
        y=pd.Series(np.random.default_rng(0).permutation(rows.y), rows.y.index)
    ),
}


def named(result):
    return {(finding.kind, finding.column, finding.direction) for finding in result.findings}
