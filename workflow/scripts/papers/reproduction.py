"""Join the comparisons of all tables; a published number with no run says so."""

from pathlib import Path

import pandas as pd

from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, run


def main(job: Job) -> None:
    published = pd.read_csv(job.input.published, dtype=str).rename(
        columns={"mean": "published", "std": "published_std"}
    )
    parts = []
    for path in map(Path, job.input.tables):
        paper, name = path.parent.name, path.name.removesuffix("_vs_paper.csv")
        parts.append(
            pd.read_csv(path).assign(
                paper=paper, table=job.config["papers"][paper]["tables"][name]["published"]
            )
        )
    parts += [pd.read_csv(path).assign(paper="csht", table="3") for path in job.input.attacks]
    covered = {key for part in parts for key in zip(part["paper"], part["table"], strict=True)}
    left = published[
        [key not in covered for key in zip(published["paper"], published["table"], strict=True)]
    ]
    table = pd.concat([*parts, left.assign(verdict="not run")])
    write_formats(table[["paper", "table", *table.columns.drop(["paper", "table"])]], job.output)


run(main, globals())
