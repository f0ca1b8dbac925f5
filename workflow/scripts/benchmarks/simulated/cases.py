"""Which populations are simulated, and by which route and model each one is fitted."""

import itertools
from typing import NamedTuple

import numpy as np

TRAITS = {
    "rows": ("independent", "one label a person", "many labels a person", "copied", "oversampled",
             "sorted by label"),
    "time": ("none", "timestamp", "monthly snapshots", "swinging rate"),
    "weights": ("none", "counts", "thinned negatives", "survey", "money"),
    "columns": ("missing values", "codes", "many levels", "mostly zeros", "undeclared id"),
    "route": ("Python", "command line", "sampled", "Dask from Parquet", "Dask after a merge"),
    "model": ("default", "card", "credit card", "edited card"),
}  # fmt: skip


class Case(NamedTuple):
    """One value of each trait. The first four describe the population."""

    rows: str
    time: str
    weights: str
    columns: str
    route: str
    model: str

    def seed(self) -> list[int]:
        """A seed that no other case has."""
        return [values.index(value) for values, value in zip(TRAITS.values(), self, strict=True)]


def every_case() -> list[Case]:
    """The whole matrix."""
    return [Case(*values) for values in itertools.product(*TRAITS.values())]


def covering(traits: int) -> list[Case]:
    """Few cases in which every combination of values of any `traits` traits occurs.

    Each step takes the case that adds the most combinations, and ties fall in a seeded order.
    """
    cases = every_case()
    if traits >= len(TRAITS):
        return cases
    cases = [cases[at] for at in np.random.default_rng(0).permutation(len(cases))]
    codes, sizes = np.array([case.seed() for case in cases]), np.array([*map(len, TRAITS.values())])
    # A row for each case, with the number of each combination that it contains.
    columns, count = [], 0
    for axes in map(list, itertools.combinations(range(len(TRAITS)), traits)):
        columns.append(count + np.ravel_multi_index(codes[:, axes].T, sizes[axes]))
        count += sizes[axes].prod()
    combinations, uncovered = np.column_stack(columns), np.ones(count, bool)
    chosen = []
    while uncovered.any():
        best = int(uncovered[combinations].sum(axis=1).argmax())
        uncovered[combinations[best]] = False
        chosen.append(cases[best])
    return chosen
