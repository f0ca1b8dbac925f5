"""Store the logit gap of every evaluation image under each of a run's perturbations."""

import torch

from sparseauc.attack.checkpoint import Checkpoint
from sparseauc.attack.devices import best_device
from sparseauc.attack.images import Images, read_perturbations
from sparseauc.attack.networks import Classifier
from sparseauc.attack.target import Target
from sparseauc.core.artifacts import write_table
from sparseauc.experiments.jobs import Job, run


def main(job: Job) -> None:
    torch.set_num_threads(job.threads)
    target = Target(Classifier.read(job.input.classifier), best_device())
    pixels = target.pixels(Images.read(job.input.images))
    deltas = torch.from_numpy(read_perturbations(job.input.search))
    seconds = job.config["attack"]["checkpoint_seconds"]
    checkpoint = Checkpoint.beside(job.output[0], job.params, job.input, seconds)
    parts = [(part, delta) for delta in deltas for part in pixels.split(target.chunk)]
    gaps = torch.cat(checkpoint.map("gaps", lambda pair: target.all_gaps(*pair).cpu(), parts))
    write_table({"gap": gaps.numpy()}, job.output[0], run=dict(job.wildcards.items()))
    checkpoint.remove()


run(main, globals())
