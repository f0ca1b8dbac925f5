"""The rows that a report is about, with all that is known of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.deploy.model_plots import Explained
from sparseauc.model.measures import Ranked
from sparseauc.model.model import Coded, Model

_SAMPLED_ROWS = 5000


_SAMPLED_CELLS = 10_000_000


@dataclass(frozen=True)
class Review:
    """What a page shows: one ranker of a model, on some rows.

    Attributes
    ----------
    facts : mapping
        Lines about the model, by their headings.
    probabilities, alerts : ndarray of shape (n_rows,)
    positive, weights, groups, value : ndarray, optional
        As in `Ranked.of`. Without labels, the page has no measures.
    copies : ndarray, optional
        How many rows each stands for, if that is not one.
    by : mapping
        Columns whose segments or periods are measured apart.
    curve : mapping, optional
        Validation AUC by the number of inputs or rules.
    chosen : Series, optional
        How often each input is chosen across refits.
    cautions : sequence of str
        Findings from elsewhere.
    """

    model: Model
    target: int
    X: Coded
    facts: Mapping[str, str]
    probabilities: NDArray[np.float64]
    threshold: float
    alerts: NDArray[np.bool_]
    positive: NDArray[np.bool_] | None = None
    weights: NDArray | None = None
    counts: bool = False
    copies: NDArray | None = None
    groups: NDArray | None = None
    value: NDArray | None = None
    by: Mapping[str, Any] = field(default_factory=dict)
    curve: Mapping[str, NDArray] | None = None
    chosen: Any = None
    card: Mapping[str, Any] | None = None
    auc: float | None = None  # if it is a mean over folds
    notes: Sequence[str] = ()
    cautions: Sequence[str] = ()

    def ranked(self, rows: Any = slice(None), scores: NDArray | None = None) -> Ranked:
        """Some of the rows, by their probabilities or by other `scores`."""
        parts = self.positive, self.weights, self.groups, self.value
        positive, weights, groups, value = (None if part is None else part[rows] for part in parts)
        scores = (self.probabilities if scores is None else scores)[rows]
        return Ranked.of(scores, positive, weights, counts=self.counts, groups=groups, value=value)

    @cached_property
    def whole(self) -> Ranked:
        """All the rows."""
        return self.ranked()

    @cached_property
    def sample(self) -> Explained:
        """The rows that shapes are drawn from."""
        n_rows, copies = self.probabilities.size, self.copies
        count = min(
            n_rows, _SAMPLED_ROWS, max(100, _SAMPLED_CELLS // max(self.model.inputs.size, 1))
        )
        shares = None if copies is None else copies / copies.sum()
        some = np.random.default_rng(0).choice(n_rows, count, copies is not None, shares)
        return Explained.of(self.model, Coded(self.X.values[np.sort(some)]), self.target)
