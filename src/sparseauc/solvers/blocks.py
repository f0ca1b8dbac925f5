"""The sampling scheme that SHT-AUC and StoIHT share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparseauc.solvers.base import Solver


@dataclass(frozen=True)
class BlockSolver(Solver):
    """Shuffles the rows once, cuts them into blocks, and draws a block for each step."""

    budget = "passes"

    k: int | None = None
    step: float = 1.0
    passes: int = 15
    block: int = 50
    blocks: int | None = None

    def _draws(
        self, n: int, rng: np.random.Generator
    ) -> Iterator[tuple[NDArray, NDArray, NDArray]]:
        """For each pass: the row order, the blocks' bounds in it, and the blocks drawn."""
        size = max(1, n // self.blocks) if self.blocks else min(self.block, n)
        order, bounds = rng.permutation(n), np.arange(n // size + 1) * size
        bounds[-1] = n  # the last block takes the remainder
        for _ in range(self.passes):
            yield order, bounds, rng.integers(n // size, size=n // size)
