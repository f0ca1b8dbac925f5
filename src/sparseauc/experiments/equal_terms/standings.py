"""The leaderboard's figures: a row for each track and method.

A dataset is the unit of evidence. Its runs are averaged first, and intervals and tests take the
datasets as a sample, so they speak of further datasets like these.
"""

import math
from collections.abc import Mapping

import pandas as pd

from sparseauc.core.arrays import Frame, Series
from sparseauc.experiments.measures import RANKING_MEASURES
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.reporting.runs import mean_scores
from sparseauc.experiments.reporting.significance import gap_between

_RISK = 0.05  # that a method which is truly the best is called worse


def versus_best(aucs: Frame) -> Series:
    """Each method's standing beside the highest mean, from AUC by dataset and method."""
    best = aucs.mean().idxmax()
    standings = {}
    for method in aucs:
        gap = gap_between(aucs[method], aucs[best])
        if method == best:
            standings[method] = "best"
        elif gap.is_equivalent():
            standings[method] = "equivalent"
        # Any of its rivals could have come out on top by chance, so they share the risk.
        elif gap.p_below() < _RISK / (aucs.shape[1] - 1):
            standings[method] = "worse"
        else:
            standings[method] = "undecided"
    return pd.Series(standings)


def _leads(scores: Frame, control: str, prefix: str) -> Frame:
    """Each method's mean lead over the control, with its paired 95% interval if there is one."""
    rows = {}
    for method in scores.columns.drop(control):
        gap = gap_between(scores[method], scores[control])
        ends = gap.interval() if math.isfinite(gap.error) else (math.nan, math.nan)
        rows[method] = gap.mean, *ends
    columns = [f"{prefix}lead", f"{prefix}lead_low", f"{prefix}lead_high"]
    return pd.DataFrame.from_dict(rows, "index", float, columns)


def _seconds(runs: Frame) -> Frame:
    """Median CPU seconds to tune and fit. Each column is of one machine and one set of runs."""
    is_recorded = runs["recorded"].astype(bool)
    shipped = runs["method"].isin(runs.loc[is_recorded, "method"])
    computed_again = runs["dataset"].isin(runs.loc[shipped & ~is_recorded, "dataset"])
    parts = {"cpu_seconds": runs[~shipped], "recorded_cpu_seconds": runs[shipped & ~computed_again]}
    medians = {
        name: part.groupby("method")["cpu_seconds"].median()
        for name, part in parts.items()
        if part["cpu"].nunique() == 1
    }
    return pd.DataFrame(medians).reindex(columns=list(parts))


def _source(is_recorded: Series) -> str:
    if is_recorded.all():
        return "recorded"
    return "partly recorded" if is_recorded.any() else "computed"


def _track(runs: Frame, control: str) -> Frame:
    complete = mean_scores(runs, "auc").dropna(axis=1).columns  # LightGBM may lack a dataset
    runs = runs[runs["method"].isin(complete)]
    methods = runs.groupby("method", sort=False)
    is_ranked = methods["ranked"].all()
    ranked = is_ranked.index[is_ranked]
    scores = {measure: mean_scores(runs, measure) for measure in RANKING_MEASURES}
    ranks = {
        measure: values[ranked].round(12).rank(axis=1, ascending=False).mean()
        for measure, values in scores.items()
    }
    tuned = runs[runs["grid_points"].notna()]
    parts = [
        is_ranked.map({True: "ranked", False: "reference"}).rename("role"),
        methods["dataset"].nunique().rename("datasets"),
        pd.DataFrame({measure: values.mean() for measure, values in scores.items()}),
        ranks["auc"].rename("mean_rank"),
        versus_best(scores["auc"][ranked]).rename("versus_best"),
        pd.Series(control, is_ranked.index, name="control"),
        _leads(scores["auc"], control, ""),
    ]
    for measure in ("partial_auc", "average_precision"):
        parts.append(ranks[measure].rename(f"{measure}_mean_rank"))
        parts.append(_leads(scores[measure], control, f"{measure}_"))
    parts += [
        methods["weights"].mean(),
        methods["passes"].agg(lambda passes: passes.max(skipna=False)),  # unknown if any run's is
        methods["grid_points"].max(),
        (tuned["edge"] != "").groupby(tuned["method"]).mean().rename("share_at_grid_edge"),
        _seconds(runs),
        methods["recorded"].agg(_source).rename("source"),
    ]
    table = pd.concat(parts, axis=1).rename_axis("method").reset_index()
    return table.sort_values(["mean_rank", "auc"], ascending=[True, False], kind="stable")


def standings(runs: Frame, tracks: Mapping[str, Section]) -> Frame:
    """A row for each track and method, best mean rank first and the references last.

    Parameters
    ----------
    runs : DataFrame
        The records of `dataset_runs`.
    tracks : mapping
        Each track's settings, with its `control`. A track without runs has no rows.

    Returns
    -------
    DataFrame
        The columns of `leaderboard.csv`.
    """
    tables = {
        name: _track(runs[runs["track"] == name], track["control"])
        for name, track in tracks.items()
        if (runs["track"] == name).any()
    }
    return pd.concat(tables, names=["track"]).reset_index("track").reset_index(drop=True)
