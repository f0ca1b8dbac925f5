"""The stored form of a user's file, split for a comparison."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparseauc.core.artifacts import read_metadata
from sparseauc.data.cohort import Cohort
from sparseauc.data.holdout import Strata
from sparseauc.data.layout import Layout
from sparseauc.experiments.datasets.prepared import (
    Prepared,
    Run,
    read_prepared,
    read_runs,
    write_dataset,
    write_runs,
)


def write_cohort(
    cohort: Cohort, data_path: str | Path, split_path: str | Path, **about: Any
) -> None:
    """Store the rows, with categories as their codes, and the splits."""
    X, levels = cohort.X, {}
    if cohort.layout.columns:
        text = [name for name, kind in cohort.layout.columns.items() if kind == "text"]
        levels = {name: X[name].cat.categories.tolist() for name in text}
        X = X.copy(deep=False)
        for name in text:
            X[name] = X[name].cat.codes
        X = X.to_numpy(np.float64)
    about |= {"features": X.shape[1], "layout": asdict(cohort.layout), "levels": levels}
    write_dataset(Prepared(X, cohort.positive, about), data_path)
    parts = [(cohort.train, cohort.test), (cohort.tuning, cohort.test), *cohort.folds]
    groups = None if cohort.test_groups is None else cohort.test_groups.tolist()
    runs = [Run(0, index, *part) for index, part in enumerate(parts)]
    write_runs(runs, split_path, test_groups=groups)


def read_layout(data_path: str | Path) -> Layout:
    """The layout of a stored cohort, without its rows."""
    return Layout(**read_metadata(data_path)["about"]["layout"])


def read_cohort(data_path: str | Path, split_path: str | Path) -> Cohort:
    """The inverse of `write_cohort`."""
    data, layout = read_prepared(data_path), read_layout(data_path)
    X = data.X
    if layout.columns:
        X = pd.DataFrame(X, columns=list(layout.columns))
        for name, levels in data.about["levels"].items():
            X[name] = pd.Categorical.from_codes(X[name].astype(np.int64), levels)
        X = layout.noted(X)
    outer, tuning, *inner = read_runs(split_path)
    groups = read_metadata(split_path)["test_groups"]
    folds = [(run.train, run.test) for run in inner]
    if groups is not None:  # only those of the test rows are needed from here on
        groups = np.bincount(outer.test, groups, data.positive.size)
    strata = Strata(data.positive, None, groups)
    return Cohort(X, strata, layout, outer.train, outer.test, tuning.train, folds)
