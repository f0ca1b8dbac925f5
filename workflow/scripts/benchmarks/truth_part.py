"""Check the promises on a share of the simulated cases."""

from importlib.util import find_spec

import pandas as pd
from simulated.cases import covering
from simulated.promises import check

from sparseauc.core.artifacts import write_table
from sparseauc.core.errors import InputError
from sparseauc.experiments.jobs import Job, progress_reporter, run


def main(job: Job) -> None:
    if not find_spec("dask"):
        raise InputError('truth.csv fits some cases on Dask: pip install ".[dask]"')
    cases = covering(job.params.traits)[int(job.wildcards.part) :: job.params.parts]
    report, trials = progress_reporter(f"Populations, part {job.wildcards.part}"), []
    for number, case in enumerate(cases, 1):
        trials.append(check(case))
        report(f"case {number} of {len(cases)}")
    write_table(pd.concat(trials), job.output[0])


run(main, globals())
