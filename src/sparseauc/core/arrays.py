"""Names for the kinds of data that pass between the layers."""

from typing import Any, TypeAlias

# SciPy and pandas ship no types, so a checker can make no more of these than of `Any`.
Matrix: TypeAlias = Any  # a dense array or a CSR matrix, with a row per example
Frame: TypeAlias = Any  # a pandas data frame
Table: TypeAlias = Any  # raw columns: a `Matrix`, or a data frame of pandas, polars or Arrow
ArrowArray: TypeAlias = Any  # an Arrow array, chunked or not
