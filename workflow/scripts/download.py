"""Download one dataset, recording a failure instead of stopping the other datasets."""

from typing import Any

from job import console, run

from sparseauc.artifacts import write_text
from sparseauc.data.sources import download
from sparseauc.errors import InputError


def main(job: Any) -> None:
    failure = ""
    try:
        download(job.params.entry, job.params.cache_dir)
    except InputError as error:
        failure = str(error)
        console.warning("%s: %s", job.wildcards.dataset, failure)
    write_text(failure, job.output[0])


run(main, globals())
