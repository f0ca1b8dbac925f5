"""Fine-tune one network, and store its logit gaps on the clean images."""

from pathlib import Path

import torch

from sparseauc.attack.checkpoint import Checkpoint
from sparseauc.attack.devices import best_device
from sparseauc.attack.finetune import finetune
from sparseauc.attack.images import Images
from sparseauc.attack.networks import Classifier
from sparseauc.attack.target import Target
from sparseauc.core.artifacts import write_table
from sparseauc.core.digests import file_digest
from sparseauc.experiments.jobs import Job, progress_reporter, run


def main(job: Job) -> None:
    torch.set_num_threads(job.threads)
    device = best_device()
    torch.manual_seed(0)
    images, weights = Images.read(job.input.finetune), Path(job.input.weights[0])
    classifier = Classifier(job.wildcards.model, images.pixels.shape[1], weights)
    seconds = job.config["attack"]["checkpoint_seconds"]
    checkpoint = Checkpoint.beside(job.output[0], job.params, job.input, seconds)
    report = progress_reporter(f"Fine-tuning {job.wildcards.model}")
    finetune(classifier, images, device, checkpoint, report, **job.params.settings)
    classifier.write(job.output.classifier, weights=file_digest(weights), **job.params.settings)
    target = Target(classifier, device)
    clean: dict[str, list] = {"split": [], "label": [], "gap": []}
    for split in ("fit", "tune", "evaluate"):
        images = Images.read(job.input[split])
        clean["split"] += [split] * len(images.labels)
        clean["label"] += images.labels.tolist()
        parts = target.pixels(images).split(target.chunk)
        clean["gap"] += torch.cat(
            checkpoint.map(split, lambda p: target.all_gaps(p).cpu(), parts)
        ).tolist()
    write_table(clean, job.output.clean, model=job.wildcards.model)
    checkpoint.remove()


run(main, globals())
