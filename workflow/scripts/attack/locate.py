"""Report where the images or a network's weights are, downloading them if need be."""

import os

from sparseauc.attack.sources import Unavailable, find_images, find_weights
from sparseauc.experiments.jobs import Job, console, record_lookup, run


def main(job: Job) -> None:
    folders, offline = job.params.data_dirs, job.config["offline"]
    files, reason = [], None
    try:
        if job.params.images:
            cache = os.path.expanduser(job.config["cache_dir"])
            files = find_images(job.params.images, folders, cache, offline)
        else:
            files = [find_weights(job.wildcards.source, folders, offline)]
    except Unavailable as error:
        reason = str(error)
        console.warning(reason)
    record_lookup(job, files, reason)


run(main, globals())
