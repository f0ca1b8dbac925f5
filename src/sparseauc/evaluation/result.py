"""What `evaluate` returns: a model, and what held-out rows say of it."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.artifacts import write_text
from sparseauc.core.errors import DataWarning, silenced, warn
from sparseauc.data.reading import as_list
from sparseauc.deploy.report import page
from sparseauc.deploy.review import Review
from sparseauc.deploy.segments import named_column
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.evaluation.cohort import Cohort
from sparseauc.evaluation.measuring import HeldOut, fitted, measured
from sparseauc.evaluation.other_figures import other_aucs
from sparseauc.model.measures import Estimate, Ranked, probability_text

_ALERT = 0.5  # between a row without an alert, 0, and one with it, 1
_NO_SIGNAL = (
    "No signal: the held-out rows do not show that the model ranks better than chance. "
    "Its inputs and its alerts may be noise."
)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A fitted model, and its results on rows that it had not seen.

    `evaluate` makes it. Print it for a summary.

    Parameters
    ----------
    model : SparseAUCClassifier, SparseAUCClassifierCV or Scorecard
        The fitted estimator. It stores the held-out AUC as the reference for `monitor`.
    other_aucs : dict of str to Estimate
        Further AUCs where the data call for them, such as for returning ids, new ids or later rows.
        Each key is the phrase that introduces its figure.
    cautions : list of str
        The warnings about the data that arose during the evaluation.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sparseauc import Scorecard, evaluate
    >>> result = evaluate(Scorecard(3), load_breast_cancer(as_frame=True).frame, "target")
    >>> result.has_signal, len(result.rows) == len(result.risks)
    (True, True)
    """

    model: BaseSparseAUC
    other_aucs: dict[str, Estimate]
    cautions: list[str]
    _cohort: Cohort
    _held_out: HeldOut
    _measured_model: BaseSparseAUC  # differs from `model` if that was fitted again on all rows
    _notes: Sequence[str] = ()

    @property
    def auc(self) -> Estimate:
        """The held-out AUC as `value`, with its 95% interval from `low` to `high`."""
        return self._held_out.auc

    @property
    def has_signal(self) -> bool:
        """Whether the interval of the AUC lies above that of chance, 0.5."""
        return bool(self.auc.low > 0.5)

    @property
    def rows(self) -> NDArray[np.intp]:
        """The positions in X of the held-out rows; in a sample of X, if it was sampled."""
        return self._held_out.rows.positions

    @property
    def risks(self) -> NDArray[np.float64]:
        """The probability that each of `rows` got from a fit that had not seen it."""
        return self._held_out.risks

    def _alerts(self) -> Ranked:
        return self._held_out.ranked(self._held_out.alerts.astype(float))

    @property
    def alert_share(self) -> Estimate:
        """The share of the held-out rows, by weight, that raise an alert."""
        return self._alerts().alert_rate(_ALERT)

    @property
    def precision(self) -> Estimate:
        """The share of positives among those alerts."""
        return self._alerts().precision(_ALERT)

    @property
    def recall(self) -> Estimate:
        """The share of the held-out positives that raise an alert."""
        return self._alerts().recall(_ALERT)

    def _other_lines(self) -> list[str]:
        return [
            f"{words}, AUC: {auc.text(words='95% interval ')}"
            for words, auc in self.other_aucs.items()
        ]

    def lines(self) -> list[str]:
        """Put the results into words.

        Returns
        -------
        list of str
            A sentence for each figure.
        """
        method = f", by {self._cohort.method}" if self._cohort.method else ""
        lines = [f"Held-out AUC: {self.auc.text(words='95% interval ')}{method}"]
        if not self.has_signal:
            lines.append(_NO_SIGNAL)
        lines += self._other_lines()
        threshold = self._measured_model.threshold_
        assert threshold is not None  # there are two classes
        lines.append(
            f"Alerts above a probability of {probability_text(threshold)}: "
            f"{self.alert_share.value:.1%} of held-out rows, with precision "
            f"{self.precision.text('.1%')} and recall {self.recall.text('.1%')}"
        )
        return [*lines, *self._notes]

    def __str__(self) -> str:
        return "\n".join([self._cohort.summary(), *self.lines()])

    def __repr__(self) -> str:
        return f"Evaluation({type(self.model).__name__}, held-out AUC {self.auc.text()})"

    def _column(self, name: str) -> pd.Series:
        return named_column(self._held_out.rows.holder(name), name)

    def _review(self, by: str | Sequence[str] = (), value: str | None = None) -> Review:
        """The data that `report` shows, for the same arguments."""
        held, model = self._held_out, self._measured_model
        rows = held.rows
        review = model._review(
            rows.X,
            model.model_.classes[rows.positive.astype(np.intp)],
            groups=rows.strata.group,
            sample_weight=rows.weights,
            by={str(name): self._column(str(name)) for name in as_list(by)},
            value=None if value is None else self._column(value),
            protected={name: self._column(name) for name in rows.roles.protected or ()},
        )
        scope = "This page describes the test rows."
        if self._cohort.is_cross_validated:
            scope = "Rows are measured by fits that had not seen them. The shapes are the model's."
        doubts = [] if self.has_signal else [_NO_SIGNAL]
        return replace(
            review,
            probabilities=held.risks,
            alerts=held.alerts,
            auc=held.mean_auc,
            notes=[self._cohort.summary(), scope, *self._notes],
            cautions=[*review.cautions, *doubts, *self.cautions, *self._other_lines()],
        )

    def report(
        self, path: str | Path, *, by: str | Sequence[str] = (), value: str | None = None
    ) -> None:
        """Write one self-contained HTML page on the model and the held-out rows.

        Parameters
        ----------
        path : str or Path
            The file to write.
        by : str or sequence of str, default=()
            Columns of X, inputs or not, whose segments or periods are measured separately.
        value : str, optional
            A column of amounts, of which the page shows the share that the alerts catch.
        """
        write_text(page(self._review(by, value)), path)


@contextmanager
def noted_warnings() -> Iterator[list[str]]:
    """List the text of each `DataWarning` of a block. All are issued, once, when it ends."""
    messages: list[str] = []
    caught: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DataWarning)
            yield messages
    finally:
        for text, one in {str(one.message): one for one in caught}.items():
            if issubclass(one.category, DataWarning):
                messages.append(text)
            warn(one.message)


def evaluated(
    estimator: BaseSparseAUC,
    cohort: Cohort,
    budget: float | None = None,
    all_rows: bool = False,
    cautions: Sequence[str] = (),
) -> Evaluation:
    """Fit and measure an estimator on a cohort.

    Parameters
    ----------
    estimator : estimator
        It is cloned.
    cohort : Cohort
    budget : float, optional
        The share of the population to alert on.
    all_rows : bool
        After measuring, fit again on every row.
    cautions : sequence of str
        The warnings that making the cohort gave.

    Returns
    -------
    Evaluation
    """
    fit = partial(fitted, estimator, cohort.rows, seed=cohort.plan.seed, budget=budget)
    with noted_warnings() as of_the_fit:
        model, held_out = measured(fit, cohort)
    others, saved, notes = other_aucs(estimator, cohort, model), copy(model), []
    if all_rows and not cohort.is_cross_validated:
        with silenced(DataWarning):  # the first fit gave them
            saved = held_out.remembered_by(fit(cohort.rows.numbers))
        notes.append("Those figures are from before the last fit, which used all the rows.")
    if getattr(estimator, "card", None) is not None:
        notes.append(
            "The points were given, not fitted here. If they were chosen on the held-out rows, "
            "these figures flatter them."
        )
    return Evaluation(saved, others, [*cautions, *of_the_fit], cohort, held_out, model, notes)
