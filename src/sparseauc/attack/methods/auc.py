"""Attacks that run CSHT with the perturbation as its parameters."""

import math
from typing import Any

import torch
from torch import Tensor

from sparseauc.attack.csht import CSHT
from sparseauc.attack.methods.base import Attack, Task
from sparseauc.errors import InputError


class _AUCAttack(Attack):
    def __init__(self, task: Task, positive: Tensor, random_start: bool, **options: Any) -> None:
        if math.isfinite(task.budget.linf):
            raise InputError("CSHT bounds the l2 norm; it cannot keep an l-infinity budget.")
        self.task, self.positive = task, positive
        self.delta = task.noise() if random_start else task.zeros()
        budget, chunk = task.budget, task.target.chunk
        self.optimiser = CSHT(k=budget.k, radius=budget.l2, chunk=chunk, **options)
        self.rounds = self.optimiser.stages

    def score(self, delta: Tensor, rows: Tensor) -> Tensor:
        raise NotImplementedError

    def gaps(self, delta: Tensor, rows: Tensor) -> Tensor:
        pixels = self.task.images.pixels[rows.to(delta.device, non_blocking=True)]
        return self.task.target.gaps(pixels, delta)

    def advance(self, round_: int) -> dict[str, float]:
        run = self.optimiser.iterate(self.score, self.delta, self.positive, self.task.seed, round_)
        diagnostics = next(run)._asdict()
        self.delta = diagnostics.pop("w")
        return {name: float(value) for name, value in diagnostics.items()}


class PaperCSHT(_AUCAttack):
    """Section 5.2 of the CSHT paper: ascend L, with the positive class's softmax as the score."""

    def __init__(
        self, task: Task, *, temperature: float = 1, random_start: bool = False, **options: Any
    ) -> None:
        super().__init__(task, task.images.labels == 1, random_start, ascend=True, **options)
        self.temperature = temperature

    def score(self, delta: Tensor, rows: Tensor) -> Tensor:
        return torch.sigmoid(self.gaps(delta, rows) / self.temperature)


class AnchoredCSHT(_AUCAttack):
    """Descend L so that perturbed images of one class outrank clean images of class `towards`.

    Not in the paper. The score is the logit gap in favour of `towards`, which never saturates.
    L ignores a shift of all scores, and a shift is what fools a classifier; holding one class at
    its clean scores lets L see it. Those images also cost no pass through the network.
    """

    def __init__(
        self, task: Task, *, towards: int, random_start: bool = False, **options: Any
    ) -> None:
        super().__init__(task, task.images.labels != towards, random_start, **options)
        self.sign = 1 if towards else -1

    def score(self, delta: Tensor, rows: Tensor) -> Tensor:
        gaps = self.task.images.clean[rows.to(delta.device, non_blocking=True)]
        moved = self.positive[rows].nonzero()[:, 0]
        if len(moved):
            places = moved.to(delta.device, non_blocking=True)
            gaps = gaps.index_copy(0, places, self.gaps(delta, rows[moved]))
        return self.sign * gaps
