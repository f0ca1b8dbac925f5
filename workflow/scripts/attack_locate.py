"""Report where the images or a network's weights are, downloading them if need be."""

import json
import os
from typing import Any

from job import console, run

from sparseauc.artifacts import write_text
from sparseauc.attack.sources import Unavailable, find_images, find_weights


def main(job: Any) -> None:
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
    found = {"files": list(map(str, files)), "reason": reason, "attempt": job.params.attempt}
    write_text(json.dumps(found), job.output[0])


run(main, globals())
