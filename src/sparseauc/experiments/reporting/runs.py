"""An experiment's stored runs, and their measures by dataset and method."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.core.artifacts import read_metadata, read_table, read_tables

UNAVAILABLE = "unavailable"


def read_fits(path: str) -> Frame:
    """The runs of one `fit` job, with their dataset and chosen parameters as columns."""
    metadata = read_metadata(path)
    about = metadata["about"]
    frame = read_table(path).drop_columns("scores").to_pandas()
    chosen = pd.DataFrame(map(json.loads, frame["params"])).add_prefix("param_")
    for column in chosen.select_dtypes("number"):
        chosen[column] = chosen[column].astype(float)
    return frame.join(chosen).assign(
        dataset=about["dataset"],
        copy=", ".join(about["copy"]),
        commit=metadata["origin"]["commit"],
        positive_share=about["positives"] / about["rows"],
        true_support=about.get("generator", {}).get("support", len(about.get("support", []))),
    )


def read_records(paths: list[str]) -> Frame:
    """Runs, fits or a study's records, with the measures that follow from the stored ones."""
    if paths and Path(paths[0]).name.startswith("fit-"):
        records = pd.concat(map(read_fits, paths), ignore_index=True)
    else:
        records = read_tables(paths).to_pandas()
    if records.empty:
        return records
    return records.assign(zero_weights_pct=100 * (1 - records["nonzeros"] / records["features"]))


def load_runs(path: str) -> tuple[Frame, list[dict[str, Any]], dict[str, Any]]:
    """An experiment's runs, the description of its datasets, and its settings."""
    metadata = read_metadata(path)
    return read_records([path]), metadata["datasets"], metadata["settings"]


def values_of(runs: Frame, dataset: str, method: str, metric: str) -> Any:
    """A metric by (seed, fold); empty if the method did not record it on the dataset."""
    chosen = runs[(runs["dataset"] == dataset) & (runs["method"] == method)]
    if chosen.empty or metric not in chosen:
        return pd.Series(dtype=float)
    return chosen.set_index(["seed", "fold"])[metric].dropna()


def mean_scores(runs: Frame, metric: str) -> Frame:
    """A metric's mean by dataset (rows) and method (columns), where it was recorded."""
    if runs.empty or metric not in runs:
        return pd.DataFrame()
    return runs.pivot_table(metric, "dataset", "method", sort=False)


def deviation(values: Any) -> float:
    """The sample standard deviation; 0 for a single run."""
    return float(values.std(ddof=1)) if len(values) > 1 else 0.0
