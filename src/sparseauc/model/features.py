"""What every family's features offer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.model.formula import Formula, Reading
from sparseauc.model.tables import Lookup

if TYPE_CHECKING:
    from sparseauc.model.ranker import Ranker
    from sparseauc.model.schema import Schema


class Explainer(NamedTuple):
    """The contributions of encoded rows `X` to their log-odds are `shares(X) - offsets`.

    Attributes
    ----------
    baseline : float
    columns : ndarray of shape (n_columns,)
        The raw columns that can contribute.
    shares : callable
        Gives a dense or CSR matrix of shape (n_rows, n_columns).
    offsets : float or ndarray of shape (n_columns,)
        They stand apart so that the shares of sparse rows can stay sparse.
    """

    baseline: float
    columns: NDArray[np.intp]
    shares: Callable[[Matrix], Matrix]
    offsets: NDArray[np.float64] | float = 0.0


def require(holds: object, fault: str) -> None:
    """Refuse a part of a model file."""
    if not holds:
        raise ValueError(fault)


class Features(ABC):
    """Maps the encoded columns to features. Each family has such a class, of plain arrays."""

    # The axes of each array, for a file's check. Those of one letter have one length.
    shapes: ClassVar[dict[str, str]] = {}

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of features."""

    @abstractmethod
    def take(self, chosen: NDArray) -> Self:
        """The features `chosen`, in that order."""

    @abstractmethod
    def names(self, columns: Sequence[str]) -> list[str]:
        """A name for each feature, given those of the encoded columns."""

    @abstractmethod
    def columns(self) -> NDArray[np.intp] | None:
        """The encoded columns that the features read, in increasing order; None for all."""

    @abstractmethod
    def rebased(self, places: NDArray[np.intp]) -> Self:
        """The same features, reading column `places[j]` where they read column j."""

    @abstractmethod
    def transform(
        self, X: Matrix, n_jobs: int | None = None, dtype: DTypeLike = np.float32
    ) -> Matrix:
        """The features of encoded rows, of shape (n_rows, size)."""

    @abstractmethod
    def scores(self, X: Matrix, weights: NDArray, n_jobs: int | None = None) -> NDArray:
        """features·weights."""

    @abstractmethod
    def formula(self, weights: NDArray, read: Reading) -> Formula:
        """features·weights, in terms of the raw columns."""

    @abstractmethod
    def check(self, width: int) -> None:
        """Raise `ValueError` unless the compiled loops can run them on `width` columns."""

    @property
    def obstacle(self) -> str | None:
        """Why there is no `formula`, if there is none."""
        return None

    @property
    def is_wide(self) -> bool:
        """Whether they read so many columns that explaining some rows would slow a fit."""
        return False

    @property
    def n_tables(self) -> int:
        """How many of the features are fitted tables. They lead, as do their terms in a formula."""
        return 0

    def explainer(self, schema: "Schema", ranker: "Ranker") -> Explainer | None:
        """A way to explain `ranker` that needs no formula, if the family has one."""
        return None

    def points(self) -> list[Lookup]:
        """If the features are a card's, the tables of whole points that add up to its total."""
        return []

    def estimated_importances(self, schema: "Schema", ranker: "Ranker") -> NDArray:
        """How much each raw column matters, from the model alone."""
        raise AttributeError("importances need a model that `fit` made")

    def means(self, columns: NDArray[np.intp]) -> NDArray[np.float64]:
        """The training means of those encoded `columns` whose means the features hold."""
        return np.zeros(0)

    def raw_weights(self, weights: NDArray, width: int) -> tuple[NDArray, float] | None:
        """The score as weights of the encoded columns and a constant, if it is linear in them."""
        return None
