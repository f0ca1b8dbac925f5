"""The rows that a report is about, with all that is known of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.deploy.explained import Explained
from sparseauc.deploy.tally import RawLevels
from sparseauc.model.comparison import Comparison
from sparseauc.model.measures import Ranked
from sparseauc.model.model import Coded, Model

_SAMPLED_ROWS = 5000
_SAMPLED_CELLS = 10_000_000


class AllRows(NamedTuple):
    """The rows with a label and those without, as `Tally.add` takes them."""

    X: Coded
    weights: NDArray | None
    groups: NDArray | None
    levels: RawLevels


@dataclass(frozen=True)
class Review:
    """What a page shows: one ranker of a model, on some rows.

    Attributes
    ----------
    facts : mapping
        Lines about the model, by their headings.
    outcome : str
        The label's name and the class that is ranked, such as "is_fraud = 1".
    probabilities, alerts : ndarray of shape (n_rows,)
    threshold : float or None
        None with more than two classes, where an alert is a row whose likeliest class this is.
    all_rows : AllRows
        For the check of stability. All else is about the labelled rows, if there are any.
    unlabelled : str
        A count of the rows without a label, in words.
    positive, weights, groups, value : ndarray, optional
        As in `Ranked.of`. Without labels, the page has no measures.
    by, protected : mapping
        Columns whose segments are measured apart, and columns whose groups are compared.
    against : (str, ndarray), optional
        The name of another model, and its scores.
    curve : mapping, optional
        Validation AUC by the number of inputs or rules.
    chosen : Series, optional
        How often each input is chosen across refits.
    auc : float, optional
        The AUC, if it is a mean over folds.
    notes, cautions : sequence of str
        Paragraphs for the top of the page, and findings that come before all others.
    """

    model: Model
    target: int
    X: Coded
    facts: Mapping[str, str]
    outcome: str
    probabilities: NDArray[np.float64]
    threshold: float | None
    alerts: NDArray[np.bool_]
    all_rows: AllRows
    positive: NDArray[np.bool_] | None = None
    weights: NDArray | None = None
    groups: NDArray | None = None
    value: NDArray | None = None
    by: Mapping[str, pd.Series] = field(default_factory=dict)
    protected: Mapping[str, pd.Series] = field(default_factory=dict)
    against: tuple[str, NDArray] | None = None
    unlabelled: str = ""
    curve: Mapping[str, NDArray] | None = None
    chosen: pd.Series | None = None
    card: Mapping[str, Any] | None = None
    auc: float | None = None
    notes: Sequence[str] = ()
    cautions: Sequence[str] = ()

    def ranked(self, rows: NDArray | slice = slice(None), scores: NDArray | None = None) -> Ranked:
        """Some of the rows, by their probabilities or by other `scores`.

        A negative amount, such as a refund, is no loss to catch, so it counts as zero.
        """
        parts = self.positive, self.weights, self.groups, self.value
        positive, weights, groups, value = (None if part is None else part[rows] for part in parts)
        scores = (self.probabilities if scores is None else scores)[rows]
        value = None if value is None else np.maximum(value, 0)
        return Ranked.of(scores, positive, weights, groups=groups, value=value)

    def flagged(self, rows: NDArray | slice = slice(None)) -> Ranked:
        """Some of the rows, with the score 1 for an alert and 0 for any other."""
        return self.ranked(rows, self.alerts.astype(float))

    @cached_property
    def whole(self) -> Ranked:
        """All the rows."""
        return self.ranked()

    @cached_property
    def points(self) -> NDArray[np.int64] | None:
        """A card's totals, unless the probabilities come from other fits, as over folds."""
        if self.card is None:
            return None
        is_own = np.allclose(self.model.probabilities(self.X)[:, 1], self.probabilities, 1e-9, 0)
        return self.model.points(self.X) if is_own else None

    @cached_property
    def comparison(self) -> Comparison | None:
        """The comparison with the rival, at this model's alert share (5% if that is 0 or 1)."""
        if self.against is None:
            return None
        share = float(np.average(self.alerts, weights=self.weights))
        budget = share if 0 < share < 1 else 0.05
        return Comparison.of(
            self.positive, self.probabilities, self.against[1], budget, self.weights, self.groups
        )

    @cached_property
    def sampled_rows(self) -> NDArray[np.intp]:
        """The positions of the rows in `sample`. With weights, they are drawn by weight."""
        n_rows, rng = self.probabilities.size, np.random.default_rng(0)
        most = min(_SAMPLED_ROWS, max(100, _SAMPLED_CELLS // max(self.model.inputs.size, 1)))
        if self.weights is None or np.ptp(self.weights) == 0:
            return np.sort(rng.choice(n_rows, min(n_rows, most), replace=False))
        return np.sort(rng.choice(n_rows, most, p=self.weights / self.weights.sum()))

    @cached_property
    def sample(self) -> Explained:
        """The rows that shapes are drawn from."""
        return Explained.of(self.model, Coded(self.X.values[self.sampled_rows]), self.target)
