"""Trace or sweep each of a study's methods on one dataset."""

import json
from itertools import islice
from typing import Any

from job import progress_reporter, run
from tasks import load_tasks, title, trials_of, write_records

from sparseauc.artifacts import read_tables
from sparseauc.grids import expand
from sparseauc.studies import sweep, trace


def main(job: Any) -> None:
    study, trials, records = job.params.study, read_tables(job.input.grids).to_pylist(), []
    progress = progress_reporter(f"study {job.wildcards.study}")
    for settings in job.params.tasks:
        winners = [
            row for row in trials if row["method"] == settings["method"] and row["rank"] == 0
        ]
        for task in islice(load_tasks(job, settings), study.get("runs")):
            point = json.loads(trials_of(task, winners)[0]["params"]) if winners else {}
            point |= study.get("fixed", {})
            about = task.data.about
            if point.get("k") == "support":
                point["k"] = len(about["support"])
            labels = {
                "dataset": job.wildcards.dataset,
                "positive_share": about["positives"] / about["rows"],
                "true_support": len(about.get("support", [])),
            }
            if "trace" in study:
                curve = trace(task, point, study["trace"], study.get("variance", False))
            else:
                curve = sweep(task, point, expand(study["sweep"]))
            for record in curve:
                records.append(labels | record)
                progress(title(job, task))
    write_records(job, records)


run(main, globals())
