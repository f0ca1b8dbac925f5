"""Score one method's grid on the training rows of each run."""

import json
import logging

from sparseauc.core.artifacts import read_tables
from sparseauc.experiments.jobs import Job, console, progress_reporter, run
from sparseauc.experiments.records import load_tasks, title, trials_of, write_records


def main(job: Job) -> None:
    shared, records = read_tables(job.input.get("bandwidths", [])).to_pylist(), []
    for task in load_tasks(job, job.params.task):
        grid = dict(job.params.grid)
        if shared:
            grid["bandwidth"] = [json.loads(trials_of(task, shared)[0]["params"])["bandwidth"]]
        trials = task.tune(grid, job.params.tuning, progress_reporter(title(job, task)))
        logging.info("%s: %s", title(job, task), trials[0])
        records += [trial | {"method": task.method} for trial in trials]
    winners = [record for record in records if record["rank"] == 0]
    if on_edge := [winner["edge"] for winner in winners if winner["edge"]]:
        console.warning(
            "Warning: %s on %s: the winner lies on the grid's edge (%s) in %d of %d runs.",
            job.params.task["method"],
            job.wildcards.dataset,
            "; ".join(sorted(set(on_edge))),
            len(on_edge),
            len(winners),
        )
    write_records(job, records)


run(main, globals())
