"""Download one dataset, recording a failure instead of stopping the other datasets."""

from sparseauc.core.errors import InputError
from sparseauc.experiments.datasets.catalogue import cached_paths
from sparseauc.experiments.datasets.sources import download
from sparseauc.experiments.jobs import Job, console, record_lookup, run


def main(job: Job) -> None:
    entry, cache_dir = job.params.entry, job.params.cache_dir
    try:
        digests = download(entry, cache_dir)
    except InputError as error:
        console.warning("Warning: %s: %s", job.wildcards.dataset, error)
        return record_lookup(job, [], str(error))
    record_lookup(job, cached_paths(entry, cache_dir), None, sha256=digests)


run(main, globals())
