"""Write the share of each promise that holds, and every trial behind it."""

from simulated.promises import shares

from sparseauc.core.artifacts import read_tables
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, console, run


def main(job: Job) -> None:
    trials = read_tables(job.input).to_pandas()
    table = shares(trials)
    write_formats(trials, [job.output.trials])
    write_formats(table, [job.output.shares])
    console.info(table.drop(columns="statement").to_string(index=False))


run(main, globals())
