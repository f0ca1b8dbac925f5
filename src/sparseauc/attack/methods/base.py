"""What every attack is given, and what it must offer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sparseauc.attack.projections import Budget
from sparseauc.attack.target import Target


@dataclass(frozen=True)
class ScoredImages:
    """Images on the target's device, their labels on the CPU, and their clean logit gaps."""

    pixels: Tensor
    labels: Tensor
    clean: Tensor


@dataclass(frozen=True)
class AttackProblem:
    """Fool `target` within `budget`, seeing only `images`."""

    target: Target
    images: ScoredImages
    budget: Budget
    seed: int

    def zeros(self) -> Tensor:
        """The empty perturbation."""
        return torch.zeros(self.images.pixels.shape[1:], device=self.target.device)

    def rng(self, stream: int) -> np.random.Generator:
        """A step's or a stage's own stream, so a checkpoint needs no random state."""
        return np.random.default_rng([self.seed, stream])


def equal_rounds(steps: int) -> list[int]:
    """The ends of sixteen rounds, unless there are fewer steps."""
    return sorted({steps * part // 16 for part in range(1, 17)} - {0})


class Attack:
    """A search in steps of a few seconds, after any of which its state can be saved.

    `ends` has the number of steps that are done when each round ends. There it has a result.
    """

    ends: Sequence[int] = ()

    def __init__(self, task: AttackProblem) -> None:
        self.task, self.delta = task, task.zeros()

    def step(self, number: int) -> dict[str, Tensor]:
        """Take one step, and return its diagnostics."""
        raise NotImplementedError

    def perturbations(self) -> Tensor:
        """The result, of shape (samples, 3, side, side). Only a generator has several."""
        return self.delta[None]

    def state_dict(self) -> dict[str, Any]:
        """All that the next step needs."""
        return {"delta": self.delta.detach()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take up a search where `state_dict` left it."""
        self.delta.detach().copy_(state["delta"])


class Noise(Attack):
    """The floor: random signs on k random entries, as large as the budget allows."""

    def perturbations(self) -> Tensor:
        rng, entries = self.task.rng(0), self.delta.numel()
        signs = rng.choice(np.array([-1, 1], np.float32), entries)
        signs *= rng.permutation(entries) < self.task.budget.k
        return self.task.budget.fill(torch.from_numpy(signs).to(self.delta).view_as(self.delta))[
            None
        ]
