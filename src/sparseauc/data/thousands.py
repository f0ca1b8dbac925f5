"""Whole amounts with points between their thousands, such as 1.701 beside 878.

A column of them has no decimal comma to show its spelling, and each cell is a plain number too.
"""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparseauc.core.arrays import ArrowArray
from sparseauc.data.numerals import matches

_HEAD_ROWS = 100
_DECIMALS = r"\.(\d{0,2}|\d{4,})$"
_LEAST_BARE = 10  # different numbers; fewer may be codes such as 999 among decimals


def may_have_thousands(cells: ArrowArray, numbers: NDArray, has_semicolons: bool) -> bool:
    """Whether cells that read as these plain `numbers` need a closer look. The test is quick."""
    sizes = np.abs(numbers)
    if np.any((sizes >= 1000) | ((sizes > 0) & (sizes < 1))):
        return False
    if np.any(np.trunc(sizes) < sizes):
        return not matches(cells[:_HEAD_ROWS], _DECIMALS).any()
    return has_semicolons and bool(pc.any(pc.match_substring(cells, ".")).as_py())


def shows_thousands(by_point: NDArray, by_comma: NDArray) -> bool:
    """Whether a column's points stand between thousands, given its numbers by each decimal mark.

    Decimals would be mixed with the whole numbers among them. Here the cells without a point,
    such as 878, are many, and lie above nearly all the others, such as 1.701.
    """
    by_point, by_comma = np.abs(by_point), np.abs(by_comma)
    bare, pointed = np.unique(by_point[by_point == by_comma]), by_point[by_point < by_comma]
    if np.any(np.isnan(by_comma) & ~np.isnan(by_point)) or not pointed.size:
        return False
    is_above = bare.size >= _LEAST_BARE and np.median(bare) > np.quantile(pointed, 0.9)
    return bool(is_above and bare.max() < 1000)
