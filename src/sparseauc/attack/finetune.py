"""Fine-tune a classifier on two classes, with cross-entropy and Adam."""

import logging
import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from sparseauc.attack.checkpoint import Checkpoint
from sparseauc.attack.images import Images
from sparseauc.attack.networks import Classifier
from sparseauc.attack.target import Target


def finetune(
    classifier: Classifier,
    images: Images,
    device: torch.device,
    checkpoint: Checkpoint,
    report: Callable[[str], None] = logging.info,
    *,
    epochs: int,
    batch: int,
    head_rate: float,
    backbone_rate: float,
    precision: str = "float32",
) -> None:
    """Train in place, on a cosine schedule. A `backbone_rate` of 0 trains the head alone.

    Training magnifies rounding, so in float32 each kind of CPU ends with a network of its own. A
    `precision` of float64 leaves too little to magnify. The result is in float32 either way.
    """
    dtype = getattr(torch, precision)
    inputs = torch.from_numpy(images.pixels).to(device).permute(0, 3, 1, 2)
    labels = torch.from_numpy(images.labels).to(device)
    groups = [{"params": classifier.head.parameters(), "lr": head_rate}]
    model: nn.Module = classifier
    if backbone_rate:
        groups.append({"params": classifier.backbone.parameters(), "lr": backbone_rate})
    else:  # the features never change, so one pass through the backbone serves every epoch
        frozen, model = Target(classifier, device), classifier.head
        parts = checkpoint.map("features", frozen.model.features, inputs.split(frozen.chunk))
        inputs = torch.cat([part.to(device, dtype) for part in parts])
    model.to(device, dtype).train()
    rng, per_epoch = np.random.default_rng(0), math.ceil(len(labels) / batch)
    orders = [torch.from_numpy(rng.permutation(len(labels))) for _ in range(epochs)]
    batches: list[Tensor] = [rows for order in orders for rows in order.tensor_split(per_epoch)]
    optimizer = torch.optim.Adam(groups)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, len(batches))
    stateful = model, optimizer, schedule
    for part, state in zip(stateful, checkpoint.load("finetune") or (), strict=False):
        part.load_state_dict(state)
    for step in range(schedule.last_epoch, len(batches)):
        torch.manual_seed(step)  # for dropout, so that a checkpoint needs no random state
        rows = batches[step].to(device)
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(inputs[rows]), labels[rows]).backward()
        optimizer.step()
        schedule.step()
        states = [part.state_dict() for part in stateful]
        checkpoint.save("finetune", states, now=step + 1 == len(batches))
        report(f"step {step + 1} of {len(batches)}")
    classifier.to("cpu", torch.float32).eval()
