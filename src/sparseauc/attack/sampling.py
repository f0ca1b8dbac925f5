"""Mini-batches without replacement."""

import numpy as np
from numpy.typing import NDArray


def shuffled_batches(
    pool: NDArray[np.intp], steps: int, size: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """`steps` batches of `size` rows. Every row of `pool` comes up before any does again."""
    epochs = [rng.permutation(pool) for _ in range(steps * size // len(pool) + 1)]
    return np.concatenate(epochs)[: steps * size].reshape(steps, size)
