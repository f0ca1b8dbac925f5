"""Linear scaling of raw columns, from statistics that merge across chunks of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy import sparse

from sparseauc.core.arrays import Matrix, MatrixLike, is_sparse
from sparseauc.core.errors import InputError
from sparseauc.core.threads import map_chunks
from sparseauc.families.linear.scaled import Candidates
from sparseauc.model.features import require
from sparseauc.model.formula import Formula, Line, Reading, Signal, evaluate, times
from sparseauc.model.tables import Axis, Lookup, worth_compiling

_CHUNK_CELLS = 2**17
_STATS_ROWS = 1024


def _divide(top: NDArray, bottom: NDArray) -> NDArray[np.float64]:
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)


def _loops() -> Any:
    """Imported late, so that scoring a few rows starts no compiler."""
    from sparseauc.families.linear import loops

    return loops


def _floats(X: NDArray) -> NDArray:
    from sparseauc.kernels.rows import as_rows

    return as_rows(X if X.dtype == np.float32 else X.astype(np.float64, copy=False))


def _chunk_rows(width: int) -> int:
    return max(16, _CHUNK_CELLS // max(width, 1))


@dataclass(frozen=True)
class ColumnStats:
    """Weighted statistics of each column, which can be merged across shards of rows.

    Make them with `ColumnStats.of`, and merge them with `+`. NaN is a missing value.

    Parameters
    ----------
    present : ndarray of shape (n_columns,)
        The total weight of the rows that have a value.
    missing : ndarray of shape (n_columns,)
        The total weight of the rows whose value is missing.
    nonzero : ndarray of shape (n_columns,)
        The total weight of the rows whose value is not zero.
    mean : ndarray of shape (n_columns,)
        The weighted mean of the values.
    squares : ndarray of shape (n_columns,)
        The weighted sum of their squared distances from the mean.

    Examples
    --------
    >>> import numpy as np
    >>> from sparseauc import ColumnStats
    >>> stats = ColumnStats.of(np.array([[1.0], [np.nan]])) + ColumnStats.of(np.array([[3.0]]))
    >>> stats.mean.tolist(), stats.missing.tolist()
    ([2.0], [1.0])
    """

    shapes = dict.fromkeys(("present", "missing", "nonzero", "mean", "squares"), "d")

    present: NDArray[np.float64]
    missing: NDArray[np.float64]
    nonzero: NDArray[np.float64]
    mean: NDArray[np.float64]
    squares: NDArray[np.float64]

    @classmethod
    def of(cls, X: MatrixLike, sample_weight: ArrayLike | None = None) -> "ColumnStats":
        """Compute the statistics of some rows.

        Parameters
        ----------
        X : ndarray or sparse matrix of shape (n_samples, n_columns)
            Rows of numbers.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows of the population each row stands for.

        Returns
        -------
        ColumnStats
            The statistics of each column.
        """
        weights = np.ones(X.shape[0]) if sample_weight is None else np.asarray(sample_weight, float)
        rows: Matrix = X
        with np.errstate(over="ignore", invalid="ignore"):
            if sparse.issparse(rows):
                return cls._of_sparse(rows.tocsr(), weights)
            parts = (
                cls._of_dense(rows[at : at + _STATS_ROWS], weights[at : at + _STATS_ROWS])
                for at in range(0, len(rows), _STATS_ROWS)
            )
            return sum(parts, next(parts))

    @classmethod
    def _of_dense(cls, X: NDArray, weights: NDArray) -> "ColumnStats":
        origin, present, missing, nonzero, first, second = _loops().dense_sums(_floats(X), weights)
        shift = _divide(first, present)
        return cls(present, missing, nonzero, origin + shift, np.maximum(second - shift * first, 0))

    @classmethod
    def _of_sparse(cls, X: Matrix, weights: NDArray) -> "ColumnStats":
        from sparseauc.kernels.rows import as_rows

        entries = _floats(X.data), *as_rows(X)[1:]
        missing, nonzero, first = _loops().sparse_sums(entries, weights, X.shape[1])
        present = np.maximum(weights.sum() - missing, 0)
        mean = _divide(first, present)
        zeros = np.where(present - nonzero > 1e-12 * present, present - nonzero, 0)
        squares = _loops().sparse_squares(entries, weights, mean) + zeros * mean**2
        return cls(present, missing, nonzero, mean, squares)

    def __add__(self, other: "ColumnStats") -> "ColumnStats":
        if self.mean.size != other.mean.size:
            raise InputError(f"cannot merge {self.mean.size} columns with {other.mean.size}.")
        present = self.present + other.present
        share, difference = _divide(other.present, present), other.mean - self.mean
        return ColumnStats(
            present,
            self.missing + other.missing,
            self.nonzero + other.nonzero,
            self.mean + share * difference,
            self.squares + other.squares + self.present * share * difference**2,
        )

    def scales(self) -> NDArray[np.float64]:
        """Compute the scale of each column, √(variance / share of nonzero values).

        That is the standard deviation of a dense column, and about the typical nonzero value of a
        sparse one. A rare word or level is therefore not scaled up so far that it escapes the
        penalty.

        Returns
        -------
        ndarray of shape (n_columns,)
            The scales, all positive.
        """
        if not np.isfinite(self.squares).all():
            column = np.flatnonzero(~np.isfinite(self.squares))[0]
            raise InputError(f"column {column} holds infinity or a value too large to square.")
        scales = np.sqrt(_divide(self.squares, self.nonzero))
        constant = scales <= 1e-13 * np.abs(self.mean)
        return np.where(constant, np.where(self.mean == 0, 1, np.abs(self.mean)), scales)

    def scaling(self) -> "Scaling":
        """Make the features of the linear kernel.

        Returns
        -------
        Scaling
            Every column scaled, and then a 0/1 flag for each column that has missing values.
        """
        flagged = np.flatnonzero(self.missing > 0)
        # Only a mostly non-zero column is centred, which at most doubles a sparse matrix.
        centre = np.where(self.nonzero > 0.500001 * self.present, self.mean, 0)
        return Scaling(
            source=np.r_[np.arange(self.mean.size), flagged],
            is_flag=np.arange(self.mean.size + flagged.size) >= self.mean.size,
            fill=np.r_[self.mean, np.ones(flagged.size)],
            centre=np.r_[centre, np.zeros(flagged.size)],
            scale=np.r_[self.scales(), np.ones(flagged.size)],
        )

    def spread(self) -> float:
        """Compute the root mean squared distance of the scaled rows from their mean.

        Returns
        -------
        float
            The distance, which is the unit of the rbf kernel's `bandwidth`.
        """
        rows = self.present + self.missing
        rate = self.missing / rows
        variance = np.sum(self.squares / rows / self.scales() ** 2 + rate * (1 - rate))
        return float(np.sqrt(variance)) if variance > 1e-20 else 1.0


@dataclass(frozen=True)
class Scaling(Candidates):
    """The linear kernel's features: (x[source] - centre)/scale, with `fill` for a missing x.

    A flag reads a present x as 0. Sparse rows stay sparse, and give the same values as dense ones.
    """

    shapes = dict.fromkeys(("source", "is_flag", "fill", "centre", "scale"), "d")

    source: NDArray[np.int64]
    is_flag: NDArray[np.bool_]
    fill: NDArray[np.float64]
    centre: NDArray[np.float64]
    scale: NDArray[np.float64]

    @property
    def size(self) -> int:
        """The number of features."""
        return self.source.size

    def take(self, chosen: NDArray) -> Self:
        """The features `chosen`, in that order."""
        return replace(self, **{f.name: getattr(self, f.name)[chosen] for f in fields(self)})

    def columns(self) -> NDArray[np.intp]:
        """The columns that the features read."""
        return np.unique(self.source)

    def rebased(self, places: NDArray[np.intp]) -> Self:
        """The same features, reading column `places[j]` where they read column j."""
        return replace(self, source=places[self.source])

    def names(self, columns: Sequence[str]) -> list[str]:
        """A name for each feature, given those of the raw columns."""
        return [
            f"{columns[j]} is missing" if flag else str(columns[j])
            for j, flag in zip(self.source.tolist(), self.is_flag.tolist(), strict=True)
        ]

    def _dense(self, X: NDArray, out: NDArray) -> NDArray:
        if not worth_compiling(out.size):
            values = X[:, self.source]
            filled = np.where(np.isnan(values), self.fill, np.where(self.is_flag, 0.0, values))
            return np.divide(filled - self.centre, self.scale, out=out)
        source = np.arange(X.shape[1], dtype=np.uint64)[self.source]  # which checks the bounds
        _loops().scale_rows(
            _floats(X), source, self.is_flag, self.fill, self.centre, self.scale, out
        )
        return out

    def _scale_entries(self, values: NDArray, columns: NDArray) -> None:
        _loops().scale_entries(values, columns, self.is_flag, self.fill, self.scale)

    def _uncentred(self, X: Matrix) -> Any:
        is_all = np.array_equal(self.source, np.arange(X.shape[1]))
        out = sparse.csr_array(X if is_all else X[:, self.source], dtype=np.float64, copy=is_all)
        self._scale_entries(out.data, out.indices)
        return out

    def _sparse(self, X: Matrix) -> Any:
        out = self._uncentred(X)
        if self.centre.any():
            offsets = sparse.csr_array((self.centre / self.scale)[None])
            out = out - offsets[np.zeros(X.shape[0], np.intp)]
        out.sum_duplicates()
        out.eliminate_zeros()
        return out

    def transform(self, X: Matrix, n_jobs: int | None = None, dtype: DTypeLike = np.float32) -> Any:
        """The features of dense or CSR rows, in the same form."""
        if sparse.issparse(X):
            return self._sparse(X).astype(dtype, copy=False)
        out = np.empty((len(X), self.size), dtype)
        map_chunks(lambda at: self._dense(X[at], out[at]), len(X), _chunk_rows(self.size), n_jobs)
        return out

    def scores(self, X: Matrix, weights: NDArray, n_jobs: int | None = None) -> NDArray[np.float64]:
        """features·weights, reading no other column."""
        if sparse.issparse(X):
            return self._uncentred(X) @ weights - np.sum(self.centre / self.scale * weights)

        def score(rows: slice) -> NDArray[np.float64]:
            values = self._dense(X[rows], np.empty((rows.stop - rows.start, self.size)))
            return np.einsum("ij,j->i", values, weights)

        if len(X) <= _chunk_rows(self.size):  # setting up threads costs more than a row does
            return score(slice(0, len(X)))
        return np.concatenate(map_chunks(score, len(X), _chunk_rows(self.size), n_jobs))

    @property
    def base(self) -> Self:
        return self

    def linear(self, weights: NDArray) -> NDArray:
        return weights

    def raw_weights(self, weights: NDArray, width: int) -> tuple[NDArray, float] | None:
        coef, weights = np.zeros(width), weights / self.scale
        coef[self.source[~self.is_flag]] = weights[~self.is_flag]
        return coef, float(-weights @ self.centre)

    def default_ridge(self, k: int, n_rows: float) -> float:
        """D/n suits independent columns, but wide data spans far fewer directions than D."""
        return min(self.size, 4 * np.sqrt(self.size)) / n_rows

    def rescaling(self, stats: ColumnStats) -> NDArray:
        return self.scale / np.where(self.is_flag, 1, stats.scales()[self.source])

    def factors(self, X: Matrix, stats: ColumnStats) -> NDArray | None:
        if is_sparse(X) or X.dtype != np.float32 or not X.flags.c_contiguous or self.is_flag.any():
            return None
        is_tame = (np.abs(stats.mean) <= 4 * self.scale) & (np.abs(np.log10(self.scale)) < 6)
        return 1 / self.scale if is_tame.all() else None

    def check(self, width: int) -> None:
        require(np.all((self.source >= 0) & (self.scale > 0)), "a scaling is out of range")
        require(np.all(self.source < width), f"a feature reads beyond the {width} columns")

    def scaled_means(self) -> NDArray[np.float64]:
        """Each scaled column at its training mean, and each flag for a value that is present."""
        return (np.where(self.is_flag, 0, self.fill) - self.centre) / self.scale

    def signal(self, j: int, read: Reading) -> int | Lookup:
        """Scaled column j as a table, or else the numeric column behind it."""
        source = read(int(self.source[j]))
        if not isinstance(source, Lookup):
            if not self.is_flag[j]:
                return source
            source = Lookup((Axis(source, False, np.zeros(0)),), np.array([0, np.nan]))
        present = source.values.astype(np.float64) * ~self.is_flag[j]
        filled = np.where(np.isnan(source.values), self.fill[j], present)
        return source._replace(values=(filled - self.centre[j]) / self.scale[j])

    def centred(self, read: Reading) -> list[Signal]:
        """The scaled columns less their `scaled_means`."""
        signals: list[Signal] = []
        for j, mean in enumerate(self.scaled_means()):
            if isinstance(source := self.signal(j, read), Lookup):
                signals.append(source._replace(values=source.values - mean))
            else:
                signals.append(Line(source, float(self.fill[j]), float(1 / self.scale[j])))
        return signals

    def _terms(self, weights: NDArray, read: Reading) -> list[Signal]:
        return [times(s, w) for s, w in zip(self.centred(read), weights, strict=True)]

    def formula(self, weights: NDArray, read: Reading) -> Formula:
        terms = _one_table_a_category(self._terms(weights, read))
        return Formula(float(weights @ self.scaled_means()), terms)


def _one_table_a_category(terms: Sequence[Signal]) -> list[Signal]:
    """The same sum, with the tables of a category's single levels added up."""
    others: list[Signal] = []
    levels: dict[int, list[Lookup]] = {}
    for term in terms:
        if isinstance(term, Lookup) and term.axes[0].is_category:
            levels.setdefault(term.axes[0].column, []).append(term)
        else:
            others.append(term)
    for column, tables in levels.items():
        codes = np.unique(np.concatenate([table.axes[0].cuts for table in tables]))
        sums = sum(evaluate(table, {column: np.r_[codes, -1, np.nan]}) for table in tables)
        others.append(Lookup((Axis(column, True, codes),), np.asarray(sums)))
    return others
