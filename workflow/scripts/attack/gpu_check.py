"""Try every attack on the GPU, and fail unless each repeats and agrees with the CPU."""

from pathlib import Path

import pandas as pd
import torch

from sparseauc.attack.agreement import compare
from sparseauc.attack.devices import best_device
from sparseauc.attack.networks import Classifier
from sparseauc.core.errors import InputError
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.jobs import Job, console, run


def main(job: Job) -> None:
    torch.set_num_threads(job.threads)
    device = best_device()
    if device.type != "cuda":
        raise InputError("gpu_check needs an NVIDIA GPU, and torch finds none on this machine.")
    rows: list[dict] = []
    for model, found in job.params.weights.items():
        if found["reason"]:
            console.warning("%s is not checked. %s", model, found["reason"])
            continue
        torch.manual_seed(0)
        classifier = Classifier(model, job.params.side, Path(found["files"][0]))
        rows += compare(classifier, device, job.params.precision)
    if not rows:
        raise InputError("gpu_check: no network of attack.models is available.")
    table, card = pd.DataFrame(rows), torch.cuda.get_device_name()
    console.info("%s, torch %s\n%s", card, torch.__version__, table.to_string(index=False))
    if not table["passed"].all():
        raise InputError("gpu_check: an attack did not repeat, or did not agree with the CPU.")
    write_formats(table.assign(gpu=card, torch=str(torch.__version__)), job.output)


run(main, globals())
