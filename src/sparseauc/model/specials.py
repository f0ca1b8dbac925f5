"""Numbers that are plainly codes, such as -9 for "never" or 999999 for "unknown"."""

import re
from itertools import pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

_MOST = 5  # codes at one end of a column
_LEAST_ROWS = 5
_NINES = re.compile(r"9+[6-9](\.9+)?|9{3,}0+")
_ONE_DIGIT = re.compile(r"([1-9])\1{3,}")  # 1111, 7777 and the like


def _end_codes(values: NDArray, counts: NDArray, is_negative: bool) -> int:
    """How many of the last of the increasing `values` are codes."""
    n_codes = 0
    if counts[-_MOST:].max(initial=0) < 2:
        return 0
    last, counts = values[-15:].tolist(), counts[-15:].tolist()
    for n in range(1, min(_MOST, values.size - 3) + 1):
        codes, rest = last[-n:], last[:-n]
        if codes[0] == 0 or not (codes[0] % 1 == 0 or "999" in f"{codes[0]:.2f}"):
            break
        if sum(counts[-n:]) < _LEAST_ROWS:
            continue
        gap, spacing = codes[0] - rest[-1], median(b - a for a, b in pairwise(rest[-10:]))
        is_piled = max(counts[-n:]) > 2 * max(counts[-n - 3 : -n])
        is_far = gap > 2 * (rest[-1] - values[0]) and min(counts[-n:]) >= 2
        is_far |= (
            gap > 3 * spacing and is_piled and all(_NINES.fullmatch(f"{c:.9g}") for c in codes)
        )
        is_far |= gap > 20 * spacing and all(_ONE_DIGIT.fullmatch(f"{c:.9g}") for c in codes)
        # At the low end of a column that is otherwise never negative; `values` are then mirrored.
        is_apart = is_negative and codes[0] > 0 >= rest[-1]
        is_apart &= gap > 3 * spacing or (n == 1 and codes[0] == 1 and is_piled and len(rest) > 9)
        if is_far or is_apart:
            n_codes = n
    return n_codes


def plain_codes(values: NDArray, counts: NDArray) -> NDArray[np.bool_]:
    """Which of a column's distinct, increasing `values` are codes, given the rows that hold each.

    Codes are a few repeated whole numbers at one end: negative ones apart from a column that is
    otherwise never negative, a pile of nines, one repeated digit such as 1111 beyond a wide gap, or
    any that lie twice the others' range away.

    Examples
    --------
    >>> values = np.r_[-9, -8, np.arange(50), 999]
    >>> values[plain_codes(values, np.where(values == 999, 30, 10))].tolist()
    [-9, -8, 999]
    """
    is_code = np.zeros(values.size, bool)
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(2):  # a code at one end can hide one at the other
            for sign in (1, -1):
                rest = np.flatnonzero(~is_code)[::sign]
                count = _end_codes(sign * values[rest], counts[rest], sign < 0)
                is_code[rest[rest.size - count :]] = True
            if not is_code.any():
                break
    return is_code


def special_values(values: NDArray, counts: NDArray, declared: NDArray | None) -> NDArray:
    """The `plain_codes` and the `declared` ones, in order. Declaring an empty list forbids any."""
    if declared is None:
        return values[plain_codes(values, counts) & (np.abs(values) < 1e38)]
    if not declared.size:
        return declared
    is_free = ~np.isin(np.float32(np.clip(values, -1e38, 1e38)), np.float32(declared))
    return np.union1d(declared, special_values(values[is_free], counts[is_free], None))
