"""Class means and scatter matrices: all that the pairwise square loss needs of the data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import Matrix, MatrixLike
from sparseauc.core.errors import InputError
from sparseauc.core.limits import require_memory
from sparseauc.core.threads import fold_in_order, thread_count
from sparseauc.kernels.jit import kernel
from sparseauc.kernels.syrk import add_lower, lower_gram, mirror_lower

_CHUNK_ROWS = 2048


@dataclass(frozen=True)
class ClassMoments:
    """Moments of D features. Index 0 is the negative class and 1 the positive; either may be empty.

    `a + b` gives the moments of both sets of rows. `ClassMoments(**vars(a))` rebuilds `a`.
    """

    counts: NDArray[np.float64]  # (2,), sums of the rows' weights
    means: NDArray[np.float64]  # (2, D)
    scatters: NDArray[np.float64]  # (2, D, D), Σ weight·(x - mean)(x - mean)ᵀ

    def __add__(self, other: "ClassMoments") -> "ClassMoments":
        """Merge by the update of Chan, Golub and LeVeque, which subtracts no large numbers."""
        if self.means.shape != other.means.shape:
            raise InputError(
                f"cannot merge moments of {self.means.shape[1]} and "
                f"{other.means.shape[1]} features."
            )
        counts = self.counts + other.counts
        share = np.divide(other.counts, counts, out=np.zeros(2), where=counts > 0)
        differences = other.means - self.means
        scatters = self.scatters + other.scatters
        for scatter, difference, factor in zip(
            scatters, differences, self.counts * share, strict=True
        ):
            _add_outer(scatter, difference, factor)
        return ClassMoments(counts, self.means + share[:, None] * differences, scatters)

    @property
    def delta(self) -> NDArray[np.float64]:
        """Δ, the positives' mean minus the negatives'."""
        return self.means[1] - self.means[0]

    def rescaled(self, factors: NDArray) -> "ClassMoments":
        """The moments after multiplying each feature by its factor."""
        scatters = self.scatters * factors
        scatters *= factors[:, None]
        return ClassMoments(self.counts, self.means * factors, scatters)


@kernel
def _add_outer(matrix: NDArray, vector: NDArray, factor: float) -> None:
    for i in range(vector.size):
        scaled = factor * vector[i]
        for j in range(vector.size):
            matrix[i, j] += scaled * vector[j]


@kernel
def _centre(block: NDArray, weights: NDArray, mean: NDArray) -> None:
    """Fill `mean`, and replace each row x with √weight·(x - mean)."""
    mean[:] = 0.0
    for i in range(block.shape[0]):
        for j in range(mean.size):
            mean[j] += weights[i] * block[i, j]
    mean /= weights.sum()
    for i in range(block.shape[0]):
        root = np.sqrt(weights[i])
        for j in range(mean.size):
            block[i, j] = root * (block[i, j] - mean[j])


def _fill(
    moments: ClassMoments,
    features_of: Callable[[NDArray], NDArray],
    classes: list[NDArray],
    weights: NDArray,
    buffers: NDArray,
    threads: int,
) -> None:
    """Fill `moments` from each class's rows. Chunks run side by side and are summed in order."""
    chunks = [
        (label, chunk)
        for label, rows in enumerate(classes)
        if rows.size
        for chunk in np.array_split(rows, -(-rows.size // _CHUNK_ROWS))
    ]
    labels = np.array([label for label, _ in chunks])
    counts = np.array([weights[chunk].sum() for _, chunk in chunks])
    means = np.empty((len(chunks), buffers.shape[1]))

    def scatter_of(index: int) -> NDArray:
        rows, buffer = chunks[index][1], buffers[index % len(buffers)]
        block = np.require(features_of(rows), buffers.dtype, ["C", "W"])
        _centre(block, weights[rows], means[index])
        lower_gram(block, buffer)
        return buffer

    def add(index: int, buffer: NDArray) -> None:
        label = labels[index]
        add_lower(moments.scatters[label], buffer)
        if index + 1 < labels.size and labels[index + 1] == label:
            return
        of_class = labels == label  # the class is complete: add the scatter between its chunks
        moments.counts[label] = weights[classes[label]].sum()
        moments.means[label] = (counts[of_class, None] * means[of_class]).sum(axis=0) / counts[
            of_class
        ].sum()
        lower_gram(
            np.sqrt(counts[of_class, None]) * (means[of_class] - moments.means[label]), buffer
        )
        add_lower(moments.scatters[label], buffer)
        mirror_lower(moments.scatters[label])

    fold_in_order(scatter_of, add, len(chunks), len(buffers), threads)


def class_moments(
    X: MatrixLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    transform: Callable[[Matrix], MatrixLike] | None = None,
    n_jobs: int | None = None,
) -> ClassMoments:
    """Compute the mean and the scatter matrix of each class, in one pass over the rows.

    The moments of several shards can be merged with `+` and passed to
    `SparseAUCClassifier.fit_moments`. Features are made a chunk at a time, so memory grows with the
    square of the number of features, and not with the number of rows.

    Parameters
    ----------
    X : ndarray or CSR matrix of shape (n_samples, n_columns)
        The rows.
    y : array-like of shape (n_samples,)
        The labels. A row is positive where `y > 0`.
    sample_weight : array-like of shape (n_samples,), optional
        How many rows of the population each row stands for.
    transform : callable, optional
        A function from a chunk of rows to their features. By default the columns are the features.
    n_jobs : int, optional
        The number of threads. The result does not depend on it.

    Returns
    -------
    ClassMoments
        The `counts`, `means` and `scatters` of the negative class (index 0) and the positive class
        (index 1). Products are taken in the features' precision and summed in float64.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc import class_moments
    >>> first = class_moments(np.array([[0.0], [4.0]]), [0, 1])
    >>> second = class_moments(np.array([[2.0], [6.0]]), [0, 1])
    >>> (first + second).means.tolist()
    [[1.0], [5.0]]
    """
    positive = np.asarray(y) > 0
    weights = np.ones(positive.size) if sample_weight is None else np.array(sample_weight, float)
    if not (positive.shape == weights.shape == X.shape[:1] and positive.size):
        raise InputError(f"X of shape {X.shape} needs one label and one weight for each row.")
    if not np.all((weights >= 0) & np.isfinite(weights)):
        raise InputError("sample_weight must be finite and not negative.")

    matrix: Matrix = X

    def features_of(rows: NDArray) -> NDArray:
        block: Matrix = transform(matrix[rows]) if transform else matrix[rows]
        return block.toarray() if hasattr(block, "toarray") else block

    probe = features_of(np.arange(1))
    d, dtype = probe.shape[1], np.result_type(probe.dtype, np.float32)
    threads = thread_count(n_jobs)
    n_buffers = threads + (threads > 1)  # one is being summed while the threads fill the others
    require_memory(
        16 * d * d + dtype.itemsize * d * (n_buffers * d + threads * _CHUNK_ROWS),
        f"The class moments of {d:,} features",
        "Use fewer features, or `fit` with a linear kernel, which forms no such matrix.",
    )
    moments = ClassMoments(np.zeros(2), np.zeros((2, d)), np.zeros((2, d, d)))
    classes = [np.flatnonzero((positive == label) & (weights > 0)) for label in (0, 1)]
    _fill(moments, features_of, classes, weights, np.empty((n_buffers, d, d), dtype), threads)
    if not np.isfinite(moments.scatters.diagonal(axis1=1, axis2=2)).all():
        raise InputError("the features contain NaN, infinity or a value too large to square.")
    return moments
