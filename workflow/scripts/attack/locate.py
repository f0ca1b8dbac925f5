"""Report where the images or a network's weights are, downloading them if need be."""

from pathlib import Path

from sparseauc.attack.sources import Unavailable, find_images, find_weights
from sparseauc.experiments.downloads import download_file
from sparseauc.experiments.jobs import Job, console, record_lookup, run


def main(job: Job) -> None:
    folders, cache = job.params.data_dirs, Path(job.config["cache_dir"]).expanduser()
    download = None if job.config["offline"] else download_file
    files, reason = [], None
    try:
        if job.params.images:
            files = find_images(job.params.images, folders, cache, download)
        else:
            files = [find_weights(job.wildcards.source, folders, cache, download)]
    except Unavailable as error:
        reason = str(error)
        console.warning(reason)
    record_lookup(job, files, reason)


run(main, globals())
