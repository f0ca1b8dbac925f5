"""The stratified random split, as the papers and the benchmarks draw it."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.splits import Split, require_class_sizes


def holdout(positive: NDArray, share: float, seed: int) -> Split:
    """Shuffled training and test rows; scikit-learn's stratified `train_test_split`."""
    from sklearn.model_selection import train_test_split

    require_class_sizes(positive, 2, "a held-out split")
    rows = np.arange(positive.size)
    train, test = train_test_split(rows, test_size=share, stratify=positive, random_state=seed)
    require_class_sizes(positive[test], 1, f"the held-out {share:.0%}")
    return train, test
