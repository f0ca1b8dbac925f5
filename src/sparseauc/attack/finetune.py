"""Fine-tune a classifier on two classes, with cross-entropy and Adam."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from sparseauc.attack.images import Images
from sparseauc.attack.networks import Classifier
from sparseauc.attack.target import Target


def finetune(
    classifier: Classifier,
    images: Images,
    device: torch.device,
    *,
    epochs: int,
    batch: int,
    head_rate: float,
    backbone_rate: float,
) -> None:
    """Train in place, on a cosine schedule. A `backbone_rate` of 0 trains the head alone."""
    inputs = torch.from_numpy(images.pixels).to(device).permute(0, 3, 1, 2)
    labels = torch.from_numpy(images.labels).to(device)
    groups = [{"params": classifier.head.parameters(), "lr": head_rate}]
    model: Callable[[Tensor], Tensor]
    if backbone_rate:
        groups.append({"params": classifier.backbone.parameters(), "lr": backbone_rate})
        model = classifier.to(device).train()
    else:  # the features never change, so one pass through the backbone serves every epoch
        frozen = Target(classifier, device)
        inputs = torch.cat([frozen.model.features(part) for part in inputs.split(frozen.chunk)])
        model = classifier.head.to(device).train()
    batches = math.ceil(len(labels) / batch)
    optimizer = torch.optim.Adam(groups)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * batches)
    for _ in range(epochs):
        for rows in torch.randperm(len(labels)).to(device).tensor_split(batches):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(inputs[rows]), labels[rows]).backward()
            optimizer.step()
            schedule.step()
    classifier.cpu().eval()
