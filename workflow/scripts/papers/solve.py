"""Fit and test one method at its tuned settings."""

import logging

from sparseauc.core.artifacts import read_table
from sparseauc.experiments.jobs import Job, console, progress_reporter, run
from sparseauc.experiments.records import load_tasks, title, trials_of, write_records


def main(job: Job) -> None:
    trials, records = read_table(job.input.grid).to_pylist(), []
    for task in load_tasks(job, job.params.task):
        record = task.solve(trials_of(task, trials), progress_reporter(title(job, task)))
        if record["rank"]:
            console.warning(
                "Warning: %s: the best grid point diverged on all rows; using the next.",
                title(job, task),
            )
        logging.info("%s: AUC %.4f with %s", title(job, task), record["auc"], record["params"])
        records.append(record)
    write_records(job, records)


run(main, globals())
