"""How much less the rows of a group tell than independent rows would.

Where the rows of a group share their residual, an input that is constant within groups has one
observation a group, while one that varies freely within them loses nothing. So each table's
evidence is divided by its own design effect (Moulton, 1986): 1 + likeness · excess.
"""

import numpy as np
from numpy.typing import NDArray


def excess_scatter(groups: NDArray[np.intp], residuals: NDArray, observed: NDArray) -> float:
    """How far the scatter of the groups' summed residuals exceeds that of independent rows.

    It is 0 for independent rows, and m - 1 for groups of m rows that are all alike.
    """
    scatter = np.square(np.bincount(groups, residuals)).sum()
    return max(float(scatter / (residuals @ (residuals / observed) + 1e-300)) - 1, 0.0)


def likeness(
    groups: NDArray[np.intp], cells: NDArray, observed: NDArray, is_ordered: bool
) -> float:
    """The correlation of a column's bins between two rows of one group, from 0 to 1.

    Ordered bins are compared by their ranks, and levels by how often they agree beyond chance.
    """
    total, shares = observed.sum(), np.bincount(cells, observed) / observed.sum()
    pairs = np.square(np.bincount(groups, observed)).sum() - total
    if pairs <= 0:
        return 0.0
    if is_ordered:
        ranks = (np.cumsum(shares) - shares / 2 - 0.5)[cells]
        variance = observed @ ranks**2 / total
        products = np.square(np.bincount(groups, observed * ranks)).sum() - total * variance
        correlation = products / (pairs * variance + 1e-300)
    else:
        joint = np.unique(groups * shares.size + cells, return_inverse=True)[1]
        agreement = (np.square(np.bincount(joint, observed)).sum() - total) / pairs
        correlation = (agreement - shares @ shares) / (1 - shares @ shares + 1e-300)
    return float(np.clip(correlation, 0, 1))
