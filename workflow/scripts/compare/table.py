"""The table of the comparison, and the best model with its features and its page."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparseauc.core.artifacts import atomic_path, read_metadata, read_table, write_text
from sparseauc.core.errors import InputError
from sparseauc.deploy.report import page
from sparseauc.deploy.tables import write_formats
from sparseauc.estimators import load
from sparseauc.evaluation.cohort import Cohort
from sparseauc.evaluation.measuring import HeldOut
from sparseauc.evaluation.result import Evaluation
from sparseauc.evaluation.rows import Rows
from sparseauc.experiments.comparison.cohort import read_cohort
from sparseauc.experiments.comparison.features import feature_importances
from sparseauc.experiments.comparison.folders import remove_outdated
from sparseauc.experiments.jobs import Job, console, run
from sparseauc.model.comparison import auc_difference
from sparseauc.model.importances import some_rows
from sparseauc.model.schema import as_table

LEGEND = (
    "Rows are in order of validation AUC, which chose the best model; the measures after it are on "
    "held-out rows. low and high bound 95% intervals (DeLong's, by group if there are groups). "
    "gap is the AUC minus the best model's. k is "
    "the number of features or tables in a score (for LightGBM, the columns), bytes the size of "
    "the saved model, and seconds the CPU time of tuning and fitting."
)


def decimals(value: float) -> str:
    return "" if np.isnan(value) else f"{value:.4f}"


def held_out_of(entry: dict[str, Any], rows: Rows) -> HeldOut:
    return HeldOut(rows, entry["score"], entry["alert"], entry["mean_auc"])


def table_row(entry: dict[str, Any], best: dict[str, Any], rows: Rows, budget: float) -> Any:
    held_out = held_out_of(entry, rows)
    ranked = held_out.ranked()
    numbers = {"validation_auc": entry["validation_auc"]}
    numbers["auc"], numbers["auc_low"], numbers["auc_high"] = held_out.auc
    numbers["gap_low"] = numbers["gap_high"] = np.nan
    if entry is not best:
        gap = auc_difference(rows.positive, entry["score"], best["score"], None, rows.strata.group)
        numbers["gap_low"], numbers["gap_high"] = gap.low, gap.high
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
        "remark": "; ".join(filter(None, ["best model" if entry is best else "", entry["remark"]])),
    }


def feature_table(entries: list[dict[str, Any]], cohort: Cohort) -> Any:
    """The best model's features, then greedy-linear's, which are the file's own columns."""
    parts, X = [], cohort.rows.inputs(cohort.train[some_rows(cohort.train.size)])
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
    entries: list[dict[str, Any]] = []
    failures = []
    for scores, model in zip(job.input.scores, job.input.models, strict=True):
        entry = read_metadata(scores)
        if "failure" in entry:
            failures.append({"method": entry["method"], "remark": f"left out: {entry['failure']}"})
        else:
            table = read_table(scores)
            entries.append(
                entry | {c: np.asarray(table[c]) for c in table.column_names} | {"model": model}
            )
    if not entries:
        raise InputError(f"no method could be fitted. The first was {failures[0]['remark']}")
    entries.sort(key=lambda entry: (-round(entry["validation_auc"], 12), entry["k"]))
    best, about = entries[0], read_metadata(job.input.data)["about"]
    cohort = read_cohort(job.input.data, job.input.splits)
    tested = cohort.rows.take(cohort.held_out)
    rows = [table_row(entry, best, tested, job.params.budget) for entry in entries]
    table = pd.DataFrame(rows + failures, dtype=object)
    write_formats(table, [*job.output.table, job.output.page], " ".join([*about["notes"], LEGEND]))
    features = feature_table(entries, cohort)
    if indices := about["layout"]["indices"]:
        features["feature"] = name_indices(features["feature"], indices[0])
    write_formats(features, [job.output.features])
    notes = [
        *about["notes"],
        f"This page describes the best model, {best['method']}, on the held-out rows.",
    ]
    notes += [f"Column x0 is the file's index {first}." for first in indices[:1]]
    model = load(best["model"])
    result = Evaluation(model, {}, [], cohort, held_out_of(best, tested), model)
    write_text(page(replace(result._review(), notes=notes)), job.output.review)
    with atomic_path(job.output.model) as partial:
        shutil.copyfile(best["model"], partial)
    console.info(result.lines()[0] if result.has_signal else "\n".join(result.lines()[:2]))
    shown = table[["method", "k", "validation_auc", "auc", "auc_low", "auc_high"]].fillna("")
    console.info(
        "%s\nBest model: %s, in %s", shown.to_string(index=False), best["method"], job.output.model
    )


run(main, globals())
