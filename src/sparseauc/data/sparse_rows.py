"""The rows of a LIBSVM file, in a type that says which index their first column has.

A later file may use no index 0 although training's did, so a model must remember it. SciPy keeps a
matrix's type through slicing, so the rows of a fold still say so.
"""

from scipy.sparse import csr_matrix

from sparseauc.core.arrays import Matrix


class ZeroBasedRows(csr_matrix):
    """CSR rows whose first column is the file's index 0."""


class OneBasedRows(csr_matrix):
    """CSR rows whose first column is the file's index 1."""


_TYPES = (ZeroBasedRows, OneBasedRows)


def indexed_from(first_index: int, X: Matrix) -> Matrix:
    """`X` as the rows of a file whose first column has this index, 0 or 1."""
    return _TYPES[first_index](X)


def first_index_of(X: Matrix) -> int | None:
    """The index of the first column, if `X` came from a LIBSVM file."""
    return _TYPES.index(type(X)) if type(X) in _TYPES else None
