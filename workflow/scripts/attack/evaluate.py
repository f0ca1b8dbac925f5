"""Score every evaluation image under a run's perturbations, and keep the run's figures."""

import torch
from numpy.typing import NDArray

from sparseauc.attack import summary
from sparseauc.attack.checkpoint import Checkpoint
from sparseauc.attack.devices import best_device
from sparseauc.attack.images import Images, read_perturbations
from sparseauc.attack.networks import Classifier
from sparseauc.attack.target import Target
from sparseauc.core.artifacts import read_metadata, write_table
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, run


def main(job: Job) -> None:
    torch.set_num_threads(job.threads)
    target = Target(Classifier.read(job.input.classifier), best_device())
    pixels = target.pixels(Images.read(job.input.images))
    seconds = job.config["attack"]["checkpoint_seconds"]
    checkpoint = Checkpoint.beside(job.output.gaps, job.params, job.input, seconds)

    def gaps_under(column: str) -> NDArray:
        deltas = torch.from_numpy(read_perturbations(job.input.search, column))
        parts = [(part, delta) for delta in deltas for part in pixels.split(target.chunk)]
        scored = checkpoint.map(column, lambda pair: target.all_gaps(*pair).cpu(), parts)
        return torch.cat(scored).numpy()

    columns = {"gap": gaps_under("delta")}
    if read_metadata(job.input.search).get("early_passes"):
        columns["early_gap"] = gaps_under("early_delta")
    write_table(columns, job.output.gaps, run=dict(job.wildcards.items()))
    figures = summary.details([job.input.search], [job.output.gaps], [job.input.clean])
    write_formats(summary.with_class_names(figures, job.params.classes), [job.output.figures])
    checkpoint.remove()


run(main, globals())
