"""Store the logit gap of every evaluation image under each of a run's perturbations."""

import torch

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
    gaps = torch.cat([target.all_gaps(pixels, delta) for delta in deltas])
    write_table({"gap": gaps.cpu().numpy()}, job.output[0], run=dict(job.wildcards.items()))


run(main, globals())
