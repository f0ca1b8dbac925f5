"""The training and test rows of an experiment's runs."""

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.splits import capped_rows, folds, require_class_sizes
from sparseauc.data.holdout import holdout
from sparseauc.experiments.datasets.prepared import Run
from sparseauc.experiments.protocol import Section

FEWEST_POSITIVES = 30  # that a cap on the training rows leaves, where there are as many


def _training_rows(train: NDArray, positive: NDArray, split: Section, seed: int) -> NDArray:
    """`train` with its positives thinned to `positive_share`, then capped at `max_rows`."""
    if share := split.get("positive_share"):
        positives, negatives = train[positive[train]], train[~positive[train]]
        count = round(negatives.size * share / (1 - share))
        kept = np.random.default_rng([seed, 1]).permutation(positives)[:count]
        if kept.size < positives.size:
            train = np.sort(np.r_[kept, negatives])
    return train[capped_rows(positive[train], split.get("max_rows"), FEWEST_POSITIVES, seed)]


def make_runs(positive: NDArray, split: Section, seeds: list[int], inner_folds: int) -> list[Run]:
    """Per seed, one held-out split or every fold of a partition. Test rows are never thinned."""
    runs = []
    for seed in seeds:
        if split["folds"]:
            parts = folds(positive, split["folds"], seed)
        else:
            parts = [holdout(positive, split["test_share"], seed)]
        for fold, (train, test) in enumerate(parts):
            runs.append(Run(seed, fold, _training_rows(train, positive, split, seed), test))
    for run in runs:
        purpose = f"{inner_folds}-fold cross-validation on the training rows"
        require_class_sizes(positive[run.train], inner_folds, purpose)
    return runs
