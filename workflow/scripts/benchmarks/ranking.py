"""Tabulate the ranking by table and overall, and draw the mean ranks."""

import numpy as np
import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.core.artifacts import read_tables
from sparseauc.core.errors import InputError
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, console, run
from sparseauc.experiments.plots.papers import unavailable
from sparseauc.experiments.plots.ranks import critical_difference
from sparseauc.experiments.plots.style import save
from sparseauc.experiments.reporting.ranks import rank_methods

MEANS = {"auc": 4, "average_precision": 4}
MEDIANS = {"inputs": 1, "bytes": 0, "fit_seconds": 3, "score_us_per_row": 2}
NOTE = (
    "AUC and average precision are means over the tables, and the rest medians. Times are CPU "
    "time on one thread, validation included. Only logistic regression among the peers is tuned."
)


def summary(cells: Frame) -> Frame:
    measures = dict.fromkeys(MEANS, "mean") | dict.fromkeys(MEDIANS, "median")
    table = (
        cells.groupby(["suite", "method"]).agg({"table": "size", **measures}).round(MEANS | MEDIANS)
    )
    table = table.rename(columns={"table": "tables"}).sort_values(["suite", "auc"], ascending=False)
    return table.reset_index().convert_dtypes()


def main(job: Job) -> None:
    for reason in filter(None, job.params.status.values()):
        if job.params.strict:
            raise InputError(reason)
        console.warning(reason)
    keys = ["table", "method"]
    folds = read_tables(job.input).to_pandas().reindex(columns=[*keys, *MEANS, *MEDIANS])
    cells = folds.groupby(keys, sort=False).mean()
    wanted = pd.MultiIndex.from_product([job.params.status, job.params.methods], names=keys)
    table = cells.reindex(wanted).round(MEANS | MEDIANS).reset_index()
    missing = [
        "unavailable" if job.params.status[name] else "not installed" for name in table.table
    ]
    table["note"] = pd.Series(missing).where(table.auc.isna(), "")
    write_formats(table.convert_dtypes(), [job.output.table])
    is_panel = cells.index.get_level_values("table").isin(job.params.panels)
    suites = np.where(is_panel, "panels", "tables")
    write_formats(summary(cells.reset_index().assign(suite=suites)), job.output.summary, NOTE)
    aucs = cells.auc[~is_panel].unstack()
    figure = critical_difference(rank_methods(aucs)) if aucs.shape[1] > 1 else unavailable()
    save(figure, [job.output.png, job.output.pdf])


run(main, globals())
