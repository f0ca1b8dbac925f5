"""How far rows that share a value also share their label."""

import numpy as np
from numpy.typing import NDArray

_LEAST_Z = 4.0  # every column is tried, so the usual 2 would often be chance


def agreement(codes: NDArray, positive: NDArray, units: NDArray | None = None) -> float:
    """The correlation of the labels of two rows that share a code.

    Parameters
    ----------
    codes : ndarray of int of shape (n_rows,)
    positive : ndarray of bool of shape (n_rows,)
    units : ndarray of int of shape (n_rows,), optional
        Rows that are already known to belong together. Their pairs do not count.

    Returns
    -------
    float
        0 if chance could explain it.
    """
    residuals = positive - positive.mean()
    sizes = np.bincount(codes).astype(np.float64)
    products, pairs = np.bincount(codes, residuals) ** 2, sizes**2
    if units is None:
        products -= np.bincount(codes, residuals**2)
        pairs -= sizes
        squared_pairs: NDArray = pairs
    else:
        _, first, cells = np.unique(joint_codes(codes, units), True, True)
        owners, cell_sizes = codes[first], np.bincount(cells).astype(np.float64)
        products -= np.bincount(owners, np.bincount(cells, residuals) ** 2)
        pairs -= np.bincount(owners, cell_sizes**2)
        # At worst, the rows of a unit all have one label and count as one heavy row.
        squared_pairs = np.bincount(owners, cell_sizes**2) ** 2 - np.bincount(owners, cell_sizes**4)
    shared = pairs > 0
    scale = sizes[shared].sum() * np.mean(residuals**2)
    if not scale:
        return 0.0
    weights = sizes[shared] / pairs[shared]
    correlation = float(weights @ products[shared] / scale)
    error = np.sqrt(2 * weights**2 @ squared_pairs[shared]) / sizes[shared].sum()
    return correlation if correlation > _LEAST_Z * error else 0.0


def neighbour_agreement(ranks: NDArray, positive: NDArray) -> float:
    """The correlation of the labels of two rows whose numbers are adjacent, by their `ranks`.

    A measurement has about as much of it as of `agreement`. An id has none.
    """
    residuals, sizes = positive - positive.mean(), np.bincount(ranks)
    means, weights = np.bincount(ranks, residuals) / sizes, sizes[1:] + sizes[:-1]
    return float(np.average(means[1:] * means[:-1], weights=weights) / np.mean(residuals**2))


def counted_codes(values: object) -> tuple[NDArray[np.intp], NDArray] | None:
    """What `pd.factorize(values, sort=True)` gives, for whole numbers in a narrow range; else None.

    Counting them is several times quicker than hashing.

    Examples
    --------
    >>> [part.tolist() for part in counted_codes(np.array([7, np.nan, 5, 7]))]
    [[1, -1, 0, 1], [5.0, 7.0]]
    """
    if not (isinstance(values, np.ndarray) and values.dtype.kind in "iuf" and values.size):
        return None
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if not (high - low < 2 * values.size and abs(low) < 2**31 and low.is_integer()):
        return None
    filled = np.fmax(values, low - 1, dtype=np.float64)  # a missing value lies below the others
    if np.any((whole := filled.astype(np.intp)) != filled):
        return None
    places = whole - int(low - 1)
    occurs = np.bincount(places) > 0
    occurs[0] = False
    return (np.cumsum(occurs) - 1)[places], np.flatnonzero(occurs) + (low - 1)


def joint_codes(first: NDArray, second: NDArray) -> NDArray[np.int64]:
    """A number for each row, the same for rows that share both of two codes."""
    return first.astype(np.int64) * (int(second.max()) + 1) + second
