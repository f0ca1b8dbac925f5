"""Judge each claim of one paper from the results."""

import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.core.artifacts import read_tables
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, run
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.records import with_derived
from sparseauc.experiments.reporting.claims import judge

RULE = "A claim holds if it passes in every case, and partly if it passes in at least half."


def read_source(spec: Section, paths: list[str]) -> Frame:
    if not paths or paths[0].endswith(".parquet"):
        return with_derived(read_tables(paths).to_pandas())
    table = pd.read_csv(paths[0])
    if "files" in spec:  # a mean per method and `setting`, which is the attack's network
        return table.assign(
            dataset=table["setting"],
            seed=0,
            fold=0,
            **{spec.get("metric", "auc"): table["measured"]},
        )
    return table


def main(job: Job) -> None:
    rows = [
        (job.wildcards.paper, spec["claim"], *judge(read_source(spec, paths), spec))
        for spec, paths in job.params.claims
    ]
    table = pd.DataFrame(rows, columns=["paper", "claim", "verdict", "evidence"])
    write_formats(table, job.output, f"{RULE} {job.params.caveat}".strip())


run(main, globals())
