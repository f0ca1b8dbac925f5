"""The table of the comparison, and the best model with its features and its page."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparseauc.core.artifacts import atomic_path, read_metadata, read_table
from sparseauc.core.errors import InputError
from sparseauc.core.intervals import gap_interval
from sparseauc.data.cohort import Cohort
from sparseauc.deploy.tables import write_formats
from sparseauc.estimators import load
from sparseauc.experiments.comparison.cohort import read_cohort
from sparseauc.experiments.comparison.features import feature_importances
from sparseauc.experiments.comparison.folders import remove_outdated
from sparseauc.experiments.jobs import Job, console, run
from sparseauc.model.importances import some_rows
from sparseauc.model.measures import Ranked
from sparseauc.model.schema import as_table

LEGEND = (
    "Rows are in order of validation AUC, which chose the best model; the measures after it are on "
    "the test rows. low and high bound 95% intervals (DeLong's, by group if there are groups). "
    "gap is the AUC minus the best model's. k is "
    "the number of features or tables in a score (for LightGBM, the columns), bytes the size of "
    "the saved model, and seconds the CPU time of tuning and fitting."
)


def decimals(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.4f}"


def table_row(entry: dict[str, Any], best: dict[str, Any], group: Any, budget: float) -> Any:
    positive, scores = entry["positive"], entry["score"]
    ranked = Ranked.of(scores, positive, groups=group)
    numbers = {"validation_auc": entry["validation_auc"]}
    numbers["auc"], numbers["auc_low"], numbers["auc_high"] = ranked.auc()
    gaps = (np.nan,) * 2 if entry is best else gap_interval(positive, scores, best["score"], group)
    numbers["gap_low"], numbers["gap_high"] = gaps
    numbers["average_precision"] = ranked.average_precision()
    numbers[f"recall_at_{100 * budget:g}%"] = ranked.caught(budget)
    settings = [
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in entry["settings"].items()
    ]
    return {
        "method": entry["method"],
        "k": entry["k"],
        **{name: decimals(value) for name, value in numbers.items()},
        "bytes": Path(entry["model"]).stat().st_size,
        "seconds": f"{entry['seconds']:.1f}",
        "settings": " ".join(settings),
        "remark": "; ".join(filter(None, ["best model" * (entry is best), entry["remark"]])),
    }


def feature_table(entries: list[dict[str, Any]], cohort: Cohort) -> Any:
    """The best model's features, then greedy-linear's, which are the file's own columns."""
    parts, X = [], cohort.rows(cohort.train[some_rows(cohort.train.size)])[0]
    for entry in [entries[0], *(e for e in entries[1:] if e["method"] == "greedy-linear")]:
        model = load(entry["model"])
        shares = feature_importances(
            model.model_.rankers[0], model.model_.schema.apply(as_table(X))
        )
        order = np.argsort(-shares, kind="stable")
        columns = {
            "method": entry["method"],
            "rank": 1 + np.arange(model.k_),
            "feature": np.asarray(model.selected_features_)[order],
            "weight": [f"{weight:.6g}" for weight in np.asarray(model.selected_weights_)[order]],
            "importance": list(map(decimals, shares[order])),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts)


def name_indices(features: Any, first: int) -> Any:
    """The estimator calls unnamed columns x0, x1...; a LIBSVM file has numbers of its own."""
    return features.str.replace(r"\bx(\d+)\b", lambda x: f"index {int(x[1]) + first}", regex=True)


def main(job: Job) -> None:
    remove_outdated(Path(job.output.model).parent, "predictions.csv")  # the last model's
    entries, failures = [], []
    for scores, model in zip(job.input.scores, job.input.models, strict=True):
        entry = read_metadata(scores)
        if "failure" in entry:
            failures.append({"method": entry["method"], "remark": f"left out: {entry['failure']}"})
        else:
            table = read_table(scores)
            entries.append(
                entry | {c: table[c].to_numpy() for c in table.column_names} | {"model": model}
            )
    if not entries:
        raise InputError(f"no method could be fitted. The first was {failures[0]['remark']}")
    entries.sort(key=lambda entry: (-round(entry["validation_auc"], 12), entry["k"]))
    best, about = entries[0], read_metadata(job.input.data)["about"]
    cohort = read_cohort(job.input.data, job.input.splits)
    rows = [table_row(entry, best, cohort.test_groups, job.params.budget) for entry in entries]
    table = pd.DataFrame(rows + failures, dtype=object)
    write_formats(table, [*job.output.table, job.output.page], " ".join([*about["notes"], LEGEND]))
    features = feature_table(entries, cohort)
    if indices := about["layout"]["indices"]:
        features["feature"] = name_indices(features["feature"], indices[0])
    write_formats(features, [job.output.features])
    notes = [
        *about["notes"],
        f"This page describes the best model, {best['method']}, on the test rows.",
    ]
    notes += [f"Column x0 is the file's index {first}." for first in indices[:1]]
    X, positive = cohort.rows(cohort.test)
    y = (model := load(best["model"])).model_.classes[positive.astype(int)]
    model.report(X, y, job.output.review, groups=cohort.test_groups, notes=notes)
    with atomic_path(job.output.model) as partial:
        shutil.copyfile(best["model"], partial)
    shown = table[["method", "k", "validation_auc", "auc", "auc_low", "auc_high"]].fillna("")
    console.info(
        "%s\nBest model: %s, in %s", shown.to_string(index=False), best["method"], job.output.model
    )


run(main, globals())
