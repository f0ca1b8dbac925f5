"""Run one speed benchmark."""

import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
from timed.harness import Datasets, Unavailable, rows

from sparseauc.core.artifacts import write_table
from sparseauc.experiments.jobs import Job, console, progress_reporter, run


def main(job: Job) -> None:
    warnings.simplefilter("ignore")  # peers warn that one pass has not converged
    name = job.wildcards.benchmark
    records: list[dict[str, Any]] = []
    benchmark = import_module(f"timed.{job.wildcards.module}").BENCHMARKS[name]
    progress = progress_reporter(f"benchmark {name}")
    try:
        for comparison in benchmark(Datasets({Path(path).stem: path for path in job.input})):
            records += rows(comparison)
            progress(comparison.title)
    except Unavailable as reason:
        console.warning("%s: %s", name, reason)
        records.append({"work": name, "note": str(reason)})
    write_table(pd.DataFrame(records), job.output[0])


run(main, globals())
