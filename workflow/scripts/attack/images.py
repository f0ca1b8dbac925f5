"""Resize the images and deal them into disjoint splits."""

from pathlib import Path

from sparseauc.attack.images import split_images
from sparseauc.experiments.jobs import Job, console, run


def main(job: Job) -> None:
    sources = [Path(source) for source in job.input]
    splits, corrupt, repeated = split_images(
        sources, job.params.classes, job.params.sizes, job.params.side
    )
    for name in corrupt:
        console.warning("Skipped %s: not a readable image.", name)
    for split, images in splits.items():
        origin = [source.name for source in sources]
        images.write(job.output[split], sources=origin, corrupt=corrupt, repeated=repeated)


run(main, globals())
