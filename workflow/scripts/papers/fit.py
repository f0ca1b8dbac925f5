"""Tune one method on the training rows of each run, then fit and test it."""

import json
import logging

from sparseauc.core.artifacts import read_tables
from sparseauc.experiments.jobs import Job, console, progress_reporter, run
from sparseauc.experiments.records import load_tasks, title, trials_of, write_records


def main(job: Job) -> None:
    trials, fits = [], []
    for task in load_tasks(job, job.params.task):
        grid, name = dict(job.params.grid), title(job, task)
        if shared := job.input.get("bandwidths"):
            best = trials_of(task, read_tables(shared).to_pylist())[0]
            grid["bandwidth"] = [json.loads(best["params"])["bandwidth"]]
        progress = progress_reporter(name)
        ranked = task.tune(grid, job.params.tuning, progress)
        trials += [trial | {"method": task.method} for trial in ranked]
        fits.append(fit := task.solve(ranked, progress))
        if fit["rank"]:
            console.warning(
                "Warning: %s: the best grid point diverged on all rows; using the next.", name
            )
        logging.info("%s: AUC %.4f with %s", name, fit["auc"], fit["params"])
    if edges := [trial["edge"] for trial in trials if trial["rank"] == 0 and trial["edge"]]:
        console.warning(
            f"Warning: {task.method} on {job.wildcards.dataset}: the winner lies on the grid's "
            f"edge ({'; '.join(sorted(set(edges)))}) in {len(edges)} of {len(fits)} runs."
        )
    write_records(job, trials, job.output.grid)
    write_records(job, fits, job.output.fit)


run(main, globals())
