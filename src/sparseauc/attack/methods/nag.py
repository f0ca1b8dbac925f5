"""NAG: a generator of perturbations, trained to fool and to vary.

Mopuri, Ojha, Garg and Babu, "NAG: Network for Adversary Generation" (2018).
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from sparseauc.attack.methods.base import Attack, AttackProblem, equal_rounds
from sparseauc.attack.sampling import shuffled_batches

_LATENT = 100
_NOISE_CHANNELS = 4


class VirtualBatchNorm(nn.Module):
    """Normalise each map by itself and the first `references` maps, whatever else is there."""

    def __init__(self, channels: int, references: int) -> None:
        super().__init__()
        self.references = references
        self.scale = nn.Parameter(torch.ones(channels, 1, 1))
        self.shift = nn.Parameter(torch.zeros(channels, 1, 1))

    def _blend(self, values: Tensor) -> Tensor:
        own = values.mean((2, 3), keepdim=True)
        return (own + own[: self.references].sum(0)) / (self.references + 1)

    def forward(self, maps: Tensor) -> Tensor:
        mean = self._blend(maps)
        variance = (self._blend(maps.square()) - mean.square()).clamp(min=0)
        return (maps - mean) * (self.scale * (variance + 1e-5).rsqrt()) + self.shift


class Generator(nn.Module):
    """From 4 x 4, double the side until it covers the image (six times for 224), then crop."""

    def __init__(self, side: int, width: int, references: int) -> None:
        super().__init__()
        doublings = math.ceil(math.log2(side / 4))
        channels = [width * min(8, 2**left) for left in range(doublings, -1, -1)]
        self.side = side
        self.register_buffer("reference", 2 * torch.rand(references, _LATENT) - 1)
        self.first = nn.Linear(_LATENT, 16 * channels[0])
        self.norms = nn.ModuleList(VirtualBatchNorm(size, references) for size in channels)
        self.doublings = nn.ModuleList(
            nn.ConvTranspose2d(before + _NOISE_CHANNELS, after, 4, stride=2, padding=1)
            for before, after in zip(channels, channels[1:], strict=False)
        )
        self.last = nn.Conv2d(channels[-1], 3, 3, padding=1)

    def forward(self, count: int, rng: np.random.Generator) -> Tensor:
        """`count` random patterns with entries in [-1, 1], from the same draws on any device."""

        def uniform(*shape: int) -> Tensor:
            return 2 * torch.from_numpy(rng.random(shape, np.float32)).to(self.reference) - 1

        latent = torch.cat([self.reference, uniform(count, _LATENT)])
        maps = self.first(latent).view(len(latent), -1, 4, 4)
        # The backward pass normalises each layer again. That is cheap, and keeps one copy of the
        # maps in memory, instead of four, while the classifier holds its own.
        again = {"use_reentrant": False, "preserve_rng_state": False}
        for layer in range(len(self.doublings)):
            noise = uniform(len(maps), _NOISE_CHANNELS, *maps.shape[2:])
            maps = checkpoint(self._double, layer, maps, noise, **again)
        return checkpoint(self._paint, maps, count, **again).tanh()

    def _double(self, layer: int, maps: Tensor, noise: Tensor) -> Tensor:
        return self.doublings[layer](torch.cat([self.norms[layer](maps).relu(), noise], dim=1))

    def _paint(self, maps: Tensor, count: int) -> Tensor:
        return self.last(self.norms[-1](maps)[-count:, :, : self.side, : self.side].relu())


class NAG(Attack):
    """Minimise -ln(1 - q) - `diversity` x the mean squared distance between hidden features.

    q is the mean probability of the clean prediction. The result is `samples` perturbations.
    Without `epochs`, the run lasts for `passes` passes, of which an image takes two.
    """

    def __init__(
        self,
        task: AttackProblem,
        *,
        rate: float = 0.001,
        epochs: int | None = None,
        batch: int = 32,
        diversity: float = 10,
        width: int = 64,
        samples: int = 10,
        passes: int,
    ) -> None:
        self.task, self.diversity, self.samples = task, diversity, samples
        pool = np.arange(len(task.images.labels))
        self.ends = equal_rounds(max(1, (epochs * len(pool) if epochs else passes // 2) // batch))
        self.batches = torch.from_numpy(shuffled_batches(pool, self.ends[-1], batch, task.rng(0)))
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(task.seed)
            self.generator = Generator(task.target.side, width, batch).to(task.target.device)
        self.optimizer = torch.optim.Adam(self.generator.parameters(), rate)
        self.layer = task.target.hidden_layer()

    def loss(self, rows: Tensor, deltas: Tensor) -> Tensor:
        """Each image meets its own perturbation and its neighbour's, in one pass."""
        images, hidden = self.task.images, []
        with self.layer.register_forward_hook(lambda *call: hidden.append(call[2])):
            both = torch.cat([deltas, deltas.roll(1, 0)])
            gaps = self.task.target.gaps(images.pixels[rows.repeat(2)], both)[: len(rows)]
        flipped = torch.sigmoid(torch.where(images.clean[rows] > 0, -gaps, gaps)).mean()
        own, other = hidden[-1].float().chunk(2)
        return -flipped.clamp(min=1e-6).log() - self.diversity * (own - other).square().mean()

    def step(self, number: int) -> dict[str, Tensor]:
        task, rows = self.task, self.batches[number].to(self.task.target.device)
        loss = self.loss(rows, task.budget.fill(self.generator(len(rows), task.rng(2 + number))))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return {"loss": loss.detach()}

    @torch.no_grad()
    def perturbations(self) -> Tensor:
        return self.task.budget.fill(self.generator(self.samples, self.task.rng(1)))

    def state_dict(self) -> dict[str, Any]:
        return {"generator": self.generator.state_dict(), "optimizer": self.optimizer.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.generator.load_state_dict(state["generator"])
        self.optimizer.load_state_dict(state["optimizer"])
