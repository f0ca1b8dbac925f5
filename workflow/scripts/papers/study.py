"""Trace or sweep one method of a study on one dataset."""

import json
from itertools import islice

from sparseauc.core.artifacts import read_tables
from sparseauc.experiments.jobs import Job, progress_reporter, run
from sparseauc.experiments.records import load_tasks, title, trials_of, write_records
from sparseauc.experiments.studies import run_study


def main(job: Job) -> None:
    study, records = job.params.study, []
    trials = [row for row in read_tables(job.input.grids).to_pylist() if not row["diverged"]]
    progress = progress_reporter(job.wildcards.study)
    for task in islice(load_tasks(job, job.params.task), study.get("runs")):
        ranked = [json.loads(row["params"]) for row in trials_of(task, trials)] or [{}]
        about = task.data.about
        labels = {
            "dataset": job.wildcards.dataset,
            "positive_share": about["positives"] / about["rows"],
            "training_rows": task.run.train.size,
            "true_support": len(about.get("support", [])),
        }
        records += [labels | record for record in run_study(task, ranked, study)]
        progress(title(job, task))
    write_records(job, records, job.output[0])


run(main, globals())
