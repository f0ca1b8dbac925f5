"""Put each published number of one table beside the measured one."""

import math
from typing import Any

import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, run
from sparseauc.experiments.reporting.runs import UNAVAILABLE, deviation, load_runs, values_of
from sparseauc.experiments.reporting.significance import gap_to_published, win_tie_loss
from sparseauc.experiments.reporting.specs import MEASURES

RULE = (
    "A measured mean matches if it is within 0.01 AUC, 0.02 F1 or Jaccard, or 2 percentage points "
    "of the published one, or if a two-sample t-test at 95% cannot tell the two apart."
)


def compare_mean(values: Any, row: Any, spec: dict[str, Any]) -> dict[str, Any]:
    if values.empty:
        return {"verdict": UNAVAILABLE}
    gap, spread = values.mean() - row.mean, deviation(values)
    theirs = spread if math.isnan(row.std) else row.std, spec.get("published_runs", len(values))
    low, high = gap_to_published(values, row.mean, *theirs).interval()
    close = abs(gap) <= MEASURES[row.metric].tolerance or -math.inf < low <= 0 <= high
    verdict = "matches" if close else "higher" if gap > 0 else "lower"
    return {
        "measured": values.mean(),
        "difference": gap,
        "verdict": verdict,
        "measured_std": spread,
    }


def compare_count(runs: Frame, row: Any, spec: dict[str, Any], n_datasets: int) -> dict[str, Any]:
    counts = win_tie_loss(runs, spec["against"], row.method, spec.get("metrics", ["auc"])[0])
    total, gap = sum(counts.values()), counts[row.metric] - row.mean
    if total == 0:
        return {"verdict": UNAVAILABLE}
    verdict = "matches" if gap == 0 else "higher" if gap > 0 else "lower"
    return {
        "measured": counts[row.metric],
        "difference": gap,
        "verdict": verdict if total == n_datasets else "not comparable",
        "note": f"{total} of the paper's {n_datasets} datasets",
    }


def main(job: Job) -> None:
    spec, (runs, datasets, _) = job.params.spec, load_runs(job.input.runs)
    published = pd.read_csv(job.input.published, dtype={"table": str}).fillna({"setting": ""})
    published = published[
        (published["paper"] == job.wildcards.paper) & (published["table"] == spec["published"])
    ]
    rows = []
    for row in published.itertuples():
        if row.dataset == "all":
            ours = compare_count(runs, row, spec, published["dataset"].nunique() - 1)
        else:
            same = (
                d
                for d in datasets
                if d["published_as"] == row.dataset and d["setting"] in ("", row.setting)
            )
            about = next(same, {"dataset": None, "note": "not in this config"})
            values = values_of(runs, str(about["dataset"]), row.method, row.metric)
            ours = compare_mean(values, row, spec) | {"note": about["note"]}
        labels = {key: getattr(row, key) for key in ("dataset", "method", "metric", "setting")}
        rows.append(labels | {"published": row.mean, "published_std": row.std} | ours)
    columns = [
        "dataset",
        "method",
        "published",
        "measured",
        "difference",
        "verdict",
        "published_std",
        "measured_std",
        "metric",
        "setting",
        "note",
    ]
    write_formats(pd.DataFrame(rows, columns=columns).round(4), job.output, RULE)


run(main, globals())
