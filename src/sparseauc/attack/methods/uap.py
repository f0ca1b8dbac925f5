"""DF-UAP and HP-UAP: Adam on a targeted logit loss.

Zhang, Benz, Imtiaz and Kweon, "Understanding Adversarial Examples from the Mutual Influence of
Images and Perturbations" (2020); Zhang, Benz, Karjauv and Kweon, "Universal Adversarial
Perturbations Through the Lens of Deep Steganography" (2021).
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sparseauc.attack.methods.base import Attack, Task

_ROUND = 50  # steps


class DominantFeature(Attack):
    """Raise the logit of class `towards` until it leads by `margin`. `rate` is in pixel units.

    Two options help on a short run: `skip_own` draws only images of the other class, and `decay`
    shrinks the rate linearly to zero.
    """

    def __init__(
        self,
        task: Task,
        *,
        towards: int,
        rate: float = 0.255,
        steps: int = 2000,
        batch: int = 32,
        margin: float = 0,
        skip_own: bool = False,
        decay: bool = False,
    ) -> None:
        self.task, self.delta = task, task.zeros().requires_grad_()
        self.rate, self.steps, self.batch = rate, steps, batch
        self.margin, self.decay, self.sign = margin, decay, -1 if towards else 1
        self.pool = np.flatnonzero((task.images.labels.numpy() != towards) | (not skip_own))
        self.optimizer = torch.optim.Adam([self.delta], rate)
        self.rounds = math.ceil(steps / _ROUND)

    def applied(self) -> Tensor:
        """What is added to the images."""
        return self.delta

    def advance(self, round_: int) -> dict[str, float]:
        task, steps = self.task, range(self.steps)[round_ * _ROUND : (round_ + 1) * _ROUND]
        batches = torch.from_numpy(task.rng(round_).choice(self.pool, (len(steps), self.batch)))
        losses = []
        for step, rows in zip(steps, batches.to(task.target.device), strict=True):
            self.optimizer.param_groups[0]["lr"] = self.rate * (1 - self.decay * step / self.steps)
            deficit = self.sign * task.target.gaps(task.images.pixels[rows], self.applied())
            loss = deficit.clamp(min=-self.margin).mean()
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            with torch.no_grad():
                self.delta.copy_(task.budget.project(self.delta))
            losses.append(loss.detach())
        return {"loss": float(torch.stack(losses).mean())}

    @torch.no_grad()
    def perturbations(self) -> Tensor:
        return self.task.budget.project(self.applied())[None]

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"optimizer": self.optimizer.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.optimizer.load_state_dict(state["optimizer"])


class HighPass(DominantFeature):
    """As DF-UAP, with the frequencies within `cutoff` cycles per image of zero removed."""

    def __init__(self, task: Task, *, cutoff: float, **settings: Any) -> None:
        super().__init__(task, **settings)
        side = task.target.side
        rows, columns = torch.fft.fftfreq(side, 1 / side), torch.fft.rfftfreq(side, 1 / side)
        self.mask = (torch.hypot(rows[:, None], columns) > cutoff).to(task.target.device)

    def applied(self) -> Tensor:
        spectrum = self.mask * torch.fft.rfft2(self.delta)
        filtered = torch.fft.irfft2(spectrum, s=self.delta.shape[1:])
        # Filtering can break the budget. The gradient skips the second projection, or an entry
        # that it has once zeroed could never return.
        return filtered + (self.task.budget.project(filtered) - filtered).detach()
