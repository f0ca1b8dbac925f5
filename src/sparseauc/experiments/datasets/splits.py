"""The training and test rows of an experiment's runs."""

from numpy.typing import NDArray

from sparseauc.core.splits import folds, require_class_sizes
from sparseauc.data.holdout import holdout
from sparseauc.experiments.datasets.prepared import Run
from sparseauc.experiments.protocol import Section


def make_runs(positive: NDArray, split: Section, seeds: list[int], inner_folds: int) -> list[Run]:
    """Per seed, one held-out split or every fold of a partition."""
    runs = []
    for seed in seeds:
        if split["folds"]:
            parts = folds(positive, split["folds"], seed)
        else:
            parts = [holdout(positive, split["test_share"], seed)]
        runs += [Run(seed, fold, *part) for fold, part in enumerate(parts)]
    for run in runs:
        purpose = f"{inner_folds}-fold cross-validation on the training rows"
        require_class_sizes(positive[run.train], inner_folds, purpose)
    return runs
