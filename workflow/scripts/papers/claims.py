"""Judge some claims of one paper from the results."""

from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, run
from sparseauc.experiments.reporting.claims import judge_files, verdict_tables
from sparseauc.experiments.reporting.verdicts import RULE


def main(job: Job) -> None:
    judged = [
        judge_files(job.wildcards.paper, spec, paths, job.input.published, job.config)
        for spec, paths in job.params.claims
    ]
    claims, cases = verdict_tables(judged)
    pages = [path for path in job.output if path != job.output.cases]
    write_formats(claims, pages, f"{RULE} {job.params.caveat}".strip())
    write_formats(cases, [job.output.cases])


run(main, globals())
