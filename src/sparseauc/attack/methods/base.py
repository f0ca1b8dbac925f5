"""What every attack is given, and what it must offer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sparseauc.attack.projections import Budget
from sparseauc.attack.target import Target


@dataclass(frozen=True)
class Sample:
    """Images on the target's device, their labels on the CPU, and their clean logit gaps."""

    pixels: Tensor
    labels: Tensor
    clean: Tensor


@dataclass(frozen=True)
class Task:
    """Fool `target` within `budget`, seeing only `images`."""

    target: Target
    images: Sample
    budget: Budget
    seed: int

    def zeros(self) -> Tensor:
        return torch.zeros(self.images.pixels.shape[1:], device=self.target.device)

    def rng(self, round_: int) -> np.random.Generator:
        """Each round has a stream of its own, so a checkpoint needs no random state."""
        return np.random.default_rng([self.seed, round_])

    def noise(self) -> Tensor:
        """Random signs on k random entries, as large as the budget allows."""
        rng, delta = self.rng(0), self.zeros()
        signs = rng.choice(np.array([-1, 1], np.float32), delta.numel())
        signs *= rng.permutation(delta.numel()) < self.budget.k
        return self.budget.fill(torch.from_numpy(signs).to(delta.device).view(delta.shape))


class Attack:
    """A search in `rounds` parts, between which its state can be saved."""

    rounds = 0

    def __init__(self, task: Task, **settings: Any) -> None:
        self.task, self.delta = task, task.zeros()

    def advance(self, round_: int) -> dict[str, float]:
        """Run one round, and return its diagnostics."""
        raise NotImplementedError

    def perturbations(self) -> Tensor:
        """The result, of shape (samples, 3, side, side). Only a generator has several."""
        return self.delta.detach()[None]

    def state_dict(self) -> dict[str, Any]:
        return {"delta": self.delta.detach()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.delta.detach().copy_(state["delta"])


class Noise(Attack):
    """The floor: what the budget achieves with no search."""

    def __init__(self, task: Task) -> None:
        self.task, self.delta = task, task.noise()
