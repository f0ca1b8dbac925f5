"""Count the datasets that are at hand after the downloads."""

from sparseauc.experiments.jobs import Job, console, run


def main(job: Job) -> None:
    missing = [message for message in job.params.status.values() if message]
    console.info(
        "%d of %d datasets are at hand.",
        len(job.params.status) - len(missing),
        len(job.params.status),
    )


run(main, globals())
