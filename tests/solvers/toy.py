"""A small imbalanced problem and the pairwise loss on it."""

import numpy as np


def toy(n=83, d=11, seed=0):
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) % 10 < 3, 1, -1)
    X = rng.normal(size=(n, d)) + np.outer(y > 0, np.linspace(1.5, -0.5, d))
    X[rng.random(X.shape) < 0.3] = 0
    return X.astype(np.float32).astype(np.float64), y


def pairs(X, y):
    return (X[y > 0][:, None] - X[y < 0][None]).reshape(-1, X.shape[1])
