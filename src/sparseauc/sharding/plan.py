"""The features that all shards share, each shard's moments of them, and the gathered model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import InputError
from sparseauc.data.labels import choose_positive, label_codes, mark_positive
from sparseauc.data.layout import Layout
from sparseauc.estimators import SparseAUCClassifier
from sparseauc.families.linear.fixed import solve_moments
from sparseauc.families.registry import KERNELS
from sparseauc.fitting.sample import Sample
from sparseauc.model.features import Features
from sparseauc.model.model import Model
from sparseauc.model.schema import Schema
from sparseauc.moments import ClassMoments, class_moments
from sparseauc.sharding.survey import Survey, chunks


@dataclass(frozen=True)
class Plan:
    """All that a shard's job must know of the other shards. `counts` is (negatives, positives)."""

    layout: Layout
    encoding: Schema
    counts: list[int]

    @classmethod
    def of(cls, survey: Survey, layout: Layout, positive: Any, source: str) -> "Plan":
        """Settle the positive class and the categories from the survey of all shards."""
        chosen = choose_positive(survey.labels, positive, source)
        positives = sum(survey.labels[label] for label in chosen)
        if positives in (0, survey.rows):
            raise InputError(f"{source}: the rows hold one class; AUC needs two.")
        layout = replace(layout, positive=list(chosen))
        return cls(layout, survey.encoding(layout), [survey.rows - positives, positives])

    def rows(self, path: str | Path) -> Iterator[tuple[Any, NDArray[np.int8]]]:
        """A shard's features and 0/1 labels, a chunk at a time."""
        for frame, cells, label in chunks(path, self.layout, self.encoding.width):
            yield frame, mark_positive(*label_codes(cells, label), tuple(self.layout.positive))

    def sample(self, path: str | Path, size: int, seed: Iterable[int]) -> tuple[NDArray, NDArray]:
        """This shard's part of a sample of about `size` encoded rows, rich in the rarer class."""
        wanted = max(size / 2, size - min(self.counts))
        chances = np.array([size / 2 if n == min(self.counts) else wanted for n in self.counts])
        chances /= self.counts
        rng, blocks, labels = np.random.default_rng(list(seed)), [], [np.zeros(0, np.int8)]
        for frame, y in self.rows(path):
            kept = np.flatnonzero(rng.random(y.size) < chances[y])
            block = self.encoding.apply(frame)[kept]
            blocks.append(block if isinstance(block, np.ndarray) else block.toarray())
            labels.append(y[kept])
        return np.vstack([np.zeros((0, self.encoding.width)), *blocks]), np.concatenate(labels)

    def moments(self, path: str | Path, features: Features, n_jobs: int = 1) -> ClassMoments:
        """A shard's moments of `features`. Memory holds one chunk and the D × D matrices."""
        d = features.size
        total = ClassMoments(np.zeros(2), np.zeros((2, d)), np.zeros((2, d, d)))
        for frame, y in self.rows(path):
            total += class_moments(self.encoding.apply(frame), y, None, features.transform, n_jobs)
        return total


def adaptive_features(model: SparseAUCClassifier, X: NDArray, y: NDArray) -> Features:
    """The features that `model` learns from a sample of encoded rows."""
    if np.unique(y).size < 2:
        raise InputError("the sample holds one class. Raise `sharded.sample_rows`.")
    return KERNELS[model.kernel].fit(model.checked_settings(), Sample(X, [y > 0], None))[0].features


def gathered_model(
    model: SparseAUCClassifier, plan: Plan, features: Features, parts: Iterable[ClassMoments]
) -> SparseAUCClassifier:
    """`model`, fitted to the moments of all shards, merged in the order given."""
    remaining = iter(parts)
    settings = model.set_params(refit=False).checked_settings()
    ranker = solve_moments(settings, features, sum(remaining, next(remaining)))
    return model.set_model(Model(plan.encoding, np.array([0, 1]), [ranker]), settings)
