"""Projections onto sparsity and norm budgets. None reads a value back from the device."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

# Rounding a rescaled float32 vector must not carry it back outside the ball.
_INSIDE = 1 - 2.0**-22


def keep_largest(w: Tensor, k: int) -> Tensor:
    """H_k along the last axis. Ties go to the lower index; a NaN stays visible."""
    if k >= w.shape[-1]:
        return w
    size = w.detach().abs()
    cut = size.topk(k, sorted=False).values.amin(-1, keepdim=True)
    above, tied = size > cut, size == cut
    room = k - above.sum(-1, keepdim=True)
    return w * (above | (tied & (tied.cumsum(-1) <= room)))


def clip_norm(w: Tensor, radius: float) -> Tensor:
    """Projection onto the l2 ball, along the last axis."""
    if math.isinf(radius):
        return w
    norm = torch.linalg.vector_norm(w, dim=-1, keepdim=True, dtype=torch.float64)
    return w * torch.where(norm > radius, _INSIDE * radius / norm.clamp(min=radius), 1).to(w.dtype)


@dataclass(frozen=True)
class Budget:
    """What a perturbation may spend: `k` entries, and norms in 0-255 pixel units."""

    k: int
    l2: float = math.inf
    linf: float = math.inf

    def project(self, delta: Tensor) -> Tensor:
        """Bring each perturbation of shape (..., 3, side, side) within the budget."""
        flat = keep_largest(delta.flatten(-3), self.k).clamp(-self.linf, self.linf)
        return clip_norm(flat, self.l2).view(delta.shape)

    def fill(self, pattern: Tensor) -> Tensor:
        """Scale each pattern with entries in [-1, 1] up to the budget."""
        if math.isfinite(self.linf):
            return self.project(self.linf * pattern)
        flat = keep_largest(pattern.flatten(-3), self.k)
        flat = self.l2 * torch.nn.functional.normalize(flat, dim=-1)
        return clip_norm(flat, self.l2).view(pattern.shape)
