"""Find one attack's perturbation, trying its settings or reusing those already chosen."""

import torch

from sparseauc.attack.checkpoint import Checkpoint
from sparseauc.attack.devices import best_device, keep_freed_memory, search_precision
from sparseauc.attack.fingerprints import FINGERPRINT_IMAGES
from sparseauc.attack.images import Images
from sparseauc.attack.methods.base import AttackProblem, ScoredImages
from sparseauc.attack.networks import Classifier
from sparseauc.attack.plan import candidates
from sparseauc.attack.projections import Budget
from sparseauc.attack.search import CURVE, MARKS, search
from sparseauc.attack.target import Target
from sparseauc.core.artifacts import read_metadata, read_table, write_table
from sparseauc.experiments.jobs import Job, progress_reporter, run
from sparseauc.experiments.provenance import processor


def scored_images(job: Job, target: Target, split: str) -> ScoredImages:
    images, clean = Images.read(job.input[split]), read_table(job.input.clean).to_pydict()
    gaps = [gap for name, gap in zip(clean["split"], clean["gap"], strict=True) if name == split]
    labels = torch.from_numpy(images.labels)
    return ScoredImages(target.pixels(images), labels, torch.tensor(gaps, device=target.device))


def main(job: Job) -> None:
    torch.set_num_threads(job.threads)
    device = best_device()
    if device.type == "cpu":
        keep_freed_memory()
    precision = search_precision(device, job.params.precision)
    target = Target(Classifier.read(job.input.classifier), device, precision)
    budget, seed = Budget(**job.params.budget), int(job.wildcards.seed)
    task = AttackProblem(target, scored_images(job, target, "fit"), budget, seed)
    settings = candidates(job.params.settings)
    if job.input.tuned:
        tuned = read_metadata(job.input.tuned)
        settings = [tuned["trials"][tuned["chosen"]]["settings"]]
    seconds = job.config["attack"]["checkpoint_seconds"]
    checkpoint = Checkpoint.beside(job.output[0], job.params, job.input, seconds)
    algorithm, tuning = job.params.settings["algorithm"], scored_images(job, target, "tune")
    report = progress_reporter(
        "{row} on {model}, {budget}, seed {seed}".format_map(dict(job.wildcards.items()))
    )
    marks = job.params.settings.get("marks", MARKS)
    options = {"curve": CURVE, "early_passes": job.params.early_passes}
    found = search(task, algorithm, settings, tuning, checkpoint, marks, report, **options)
    columns = {"delta": found.deltas.flatten().numpy()}
    if found.early_deltas is not None:
        columns["early_delta"] = found.early_deltas.flatten().numpy()
    write_table(
        columns,
        job.output[0],
        run=dict(job.wildcards.items()),
        shape=list(found.deltas.shape),
        chosen=found.chosen,
        trials=found.trials,
        early_passes=job.params.early_passes,
        fingerprint=target.all_gaps(tuning.pixels[:FINGERPRINT_IMAGES]).tolist(),
        device=device.type,
        cpu=processor(),
        gpu=torch.cuda.get_device_name(device) if device.type == "cuda" else None,
        precision=str(precision).removeprefix("torch."),
    )
    checkpoint.remove()


run(main, globals())
