"""Draw the training and test rows of every run."""

from sparseauc.core.artifacts import read_metadata, read_table
from sparseauc.core.errors import InputError
from sparseauc.experiments.datasets.prepared import write_runs
from sparseauc.experiments.datasets.splits import make_runs
from sparseauc.experiments.jobs import Job, run


def main(job: Job) -> None:
    positive = read_table(job.input[0])["positive"].to_numpy()
    try:
        runs = make_runs(positive, job.params.split, job.params.seeds, job.params.folds)
    except InputError as error:
        files = ", ".join(read_metadata(job.input[0])["about"]["copy"])
        raise InputError(f"dataset {job.wildcards.dataset} ({files}): {error}") from error
    write_runs(runs, job.output[0], split=job.params.split, n_train=[r.train.size for r in runs])


run(main, globals())
