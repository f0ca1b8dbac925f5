"""Compare the runs, tables and verdicts with the recorded ones."""

from pathlib import Path

from sparseauc.core.errors import InputError
from sparseauc.experiments.jobs import Job, console, run
from sparseauc.experiments.reporting.verification import compare


def main(job: Job) -> None:
    differences, notes = compare(Path(job.params.results), Path(job.params.recorded), job.config)
    console.info(
        "\n".join([*notes, *(differences or ["All that was compared agrees with the record."])])
    )
    if differences:
        raise InputError(f"the run differs from the recorded results. First: {differences[0]}")


run(main, globals())
