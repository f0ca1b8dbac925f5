"""Read the user's file and split it."""

from pathlib import Path

from sparseauc.evaluation.cohort import Plan
from sparseauc.evaluation.files import Files, whole_cohort
from sparseauc.experiments.comparison.cohort import write_cohort
from sparseauc.experiments.comparison.folders import remove_outdated
from sparseauc.experiments.jobs import Job, console, run, shown_warnings
from sparseauc.model.roles import Roles


def main(job: Job) -> None:
    path, reading = job.params.stamp["path"], job.params.reading
    files = Files(path, reading, Roles(**job.params.roles))
    with shown_warnings() as messages:
        cohort = whole_cohort(files, Plan(**job.params.plan, kept=reading["categories"]))
    summary = cohort.summary()
    console.info(summary)
    notes = [summary, *(f"Warning: {message}" for message in messages)]
    outdated = "predictions.csv", "work/models/*.parquet", "work/scores/*.parquet"
    remove_outdated(Path(job.output.data).parents[1], *outdated)
    write_cohort(
        cohort, job.output.data, job.output.splits, notes=notes, digest=job.params.stamp["digest"]
    )


run(main, globals())
