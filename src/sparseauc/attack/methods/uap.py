"""DF-UAP and HP-UAP: Adam on a targeted logit loss.

Zhang, Benz, Imtiaz and Kweon, "Understanding Adversarial Examples from the Mutual Influence of
Images and Perturbations" (2020); Zhang, Benz, Karjauv and Kweon, "Universal Adversarial
Perturbations Through the Lens of Deep Steganography" (2021).
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from sparseauc.attack.methods.base import Attack, AttackProblem, equal_rounds
from sparseauc.attack.sampling import shuffled_batches


class DominantFeature(Attack):
    """Raise the logit of class `towards` until it leads by `margin`. `rate` is in pixel units.

    Without `steps`, the run lasts for `passes` passes.
    """

    def __init__(
        self,
        task: AttackProblem,
        *,
        towards: int,
        rate: float = 0.255,
        steps: int | None = None,
        batch: int = 32,
        margin: float = 0,
        passes: int,
    ) -> None:
        self.task, self.delta = task, task.zeros().requires_grad_()
        self.margin, self.sign = margin, -1 if towards else 1
        self.optimizer = torch.optim.Adam([self.delta], rate)
        self.ends = equal_rounds(steps or max(1, passes // batch))
        pool = np.arange(len(task.images.labels))
        self.batches = torch.from_numpy(shuffled_batches(pool, self.ends[-1], batch, task.rng(0)))

    def applied(self) -> Tensor:
        """What is added to the images at this step."""
        return self.delta

    def step(self, number: int) -> dict[str, Tensor]:
        task, rows = self.task, self.batches[number].to(self.delta.device)
        deficit = self.sign * task.target.gaps(task.images.pixels[rows], self.applied())
        loss = deficit.clamp(min=-self.margin).mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.delta.detach().copy_(task.budget.project(self.delta.detach()))
        return {"loss": loss.detach()}

    def perturbations(self) -> Tensor:
        return self.task.budget.project(self.applied().detach())[None]

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"optimizer": self.optimizer.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.optimizer.load_state_dict(state["optimizer"])


class HighPass(DominantFeature):
    """As DF-UAP, with the frequencies within `cutoff` cycles per image of zero removed."""

    def __init__(self, task: AttackProblem, *, cutoff: float, **settings: Any) -> None:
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
