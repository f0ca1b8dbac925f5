"""The estimators' plots and report. matplotlib is imported when needed."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sparseauc.core.arrays import Table, sigmoid
from sparseauc.core.artifacts import write_text
from sparseauc.core.errors import InputError
from sparseauc.data.leaks import group_codes
from sparseauc.deploy.segments import named_column
from sparseauc.estimators.deployment import DeploymentMixin
from sparseauc.estimators.labels import as_weights, known_targets
from sparseauc.fitting.constraints import position
from sparseauc.fitting.settings import Settings
from sparseauc.fitting.weights import is_whole
from sparseauc.model.schema import as_table, is_frame, take_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sparseauc.deploy.review import Review


def _column(X: Table, name: str) -> Any:
    if not is_frame(table := as_table(X)):
        raise InputError(f"X has no named columns, such as {name!r}. Pass the values themselves.")
    return named_column(table, name)


def _axes(ax: "Axes | None") -> "Axes":
    import matplotlib.pyplot as plt

    return ax or plt.subplots(figsize=(5.5, 3.6), layout="constrained")[1]


class ReviewMixin(DeploymentMixin):
    """Draws the `model_` of an estimator."""

    _settings: Settings

    def plot_importance(self, top: int = 20, *, ax: "Axes | None" = None) -> "Axes":
        """Draw `feature_importances_` as bars.

        Parameters
        ----------
        top : int
            The most inputs to show.
        ax : matplotlib Axes, optional
            By default those of a new figure.

        Returns
        -------
        matplotlib Axes
        """
        from sparseauc.deploy.model_plots import plot_importance

        shares = self.feature_importances_[self.model_.inputs]
        return plot_importance(_axes(ax), self.model_.input_names, shares, top)

    def plot_shape(
        self, X: Table, column: str | int, *, label: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw what one input adds to the log-odds, over its distribution in `X`.

        The line, or a level's bar, is the input's own term in a linear or additive model, and
        else the mean of `explain`. Where other inputs matter too, dots show single rows.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
        column : str or int
            One of `inputs_`, or the position of an unnamed column.
        label : optional
            As in `explain`.
        ax : matplotlib Axes, optional
            By default those of a new figure.

        Returns
        -------
        matplotlib Axes
        """
        from sparseauc.deploy.model_plots import Explained, plot_shape

        target = self._target(label)
        rows = Explained.of(self.model_, X, target)
        j = rows.find(column)
        return plot_shape(_axes(ax), rows, j)

    def plot_pair(
        self,
        X: Table,
        first: str | int,
        second: str | int,
        *,
        label: Any = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw two inputs as a heat map, in the cells that `X` fills.

        It shows the pair's own table if the model has one, and else what the two add in all.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
        first, second : str or int
            The inputs across and up.
        label : optional
            As in `explain`.
        ax : matplotlib Axes, optional
            By default those of a new figure.

        Returns
        -------
        matplotlib Axes
        """
        from sparseauc.deploy.model_plots import Explained, plot_pair

        target = self._target(label)
        rows = Explained.of(self.model_, X, target)
        across, up = rows.find(first), rows.find(second)
        if across == up:
            raise InputError(f"a pair needs two inputs; got {first!r} twice.")
        return plot_pair(_axes(ax), rows, across, up)

    def plot_reasons(
        self, X: Table, row: int = 0, *, top: int = 10, label: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw one row's values and what each adds to its log-odds.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
        row : int
            A position in `X`.
        top : int
            The most inputs to show. The others share one bar.
        label : optional
            As in `explain`.
        ax : matplotlib Axes, optional
            By default those of a new figure.

        Returns
        -------
        matplotlib Axes
        """
        from sparseauc.deploy.model_plots import Explained, plot_reasons

        target, table = self._target(label), as_table(X)
        if not -table.shape[0] <= row < table.shape[0]:
            raise InputError(f"X has {table.shape[0]:,} rows, and none at position {row}.")
        rows = Explained.of(self.model_, take_rows(table, np.array([row])), target)
        return plot_reasons(_axes(ax), rows, 0, top)

    def report(
        self,
        X: Table,
        y: ArrayLike | None,
        path: str | Path,
        *,
        label: Any = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        by: Any = None,
        value: Any = None,
        notes: Sequence[str] = (),
    ) -> None:
        """Write one self-contained HTML page for a reviewer.

        It opens with what must not be missed. Then come the measures and curves on these rows, the
        alerts at several budgets, stability against training, and each input's shape and bins.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
            Best, rows that training never saw. Shapes are drawn from up to 5,000 of them.
        y : array-like of shape (n_samples,), or None
            Without labels, the page has no measures.
        path : str or Path
            It is replaced atomically.
        label : optional
            With more than two classes, the one to report on, against the rest.
        groups : array-like of shape (n_samples,), optional
            Rows of a group count together in the intervals.
        sample_weight : array-like of shape (n_samples,), optional
        by : str, list of str, array-like or data frame, optional
            Columns, of `X` or of their own, whose segments or periods are measured apart.
        value : str or array-like, optional
            Amounts, such as money, of which the page shows the share that the alerts catch.
        notes : sequence of str
            Paragraphs of plain text for the top of the page.
        """
        from sparseauc.deploy.report import page

        review = self.review(X, y, label, groups, sample_weight, by, value)
        write_text(page(replace(review, notes=[notes] if isinstance(notes, str) else notes)), path)

    def review(
        self,
        X: Table,
        y: ArrayLike | None,
        label: Any = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        by: Any = None,
        value: Any = None,
    ) -> "Review":
        """What `report` draws, for the same arguments."""
        from sparseauc.deploy.review import Review

        target, model = self._target(label), self.model_
        with warnings.catch_warnings():  # the page has a section on it
            warnings.filterwarnings(
                "ignore", "these rows differ from training" if model.profile else "$^"
            )
            coded = model.read(X)
        probabilities = sigmoid(model.log_odds(coded, self.n_jobs)[:, target])
        n_rows, ranked = probabilities.size, model.classes[-len(model.rankers) :].tolist()[target]
        positive = None if y is None else known_targets(model, y, n_rows)[target]
        if positive is not None and not 0 < positive.sum() < n_rows:
            raise InputError(f"measures need rows of class {ranked!r} and of another; pass y=None.")
        named = [by] if isinstance(by, str) else by
        if isinstance(named, list | tuple) and len(named) != n_rows:
            by = {name: _column(X, name) for name in named}
        elif by is not None and not (is_frame(by) or isinstance(by, Mapping)):
            by = {getattr(by, "name", None) or "segment": by}
        by = {} if by is None else {str(name): by[name] for name in by}
        value = _column(X, value) if isinstance(value, str) else value
        for name, own in {"groups": groups, "value": value, **by}.items():
            if own is not None and np.shape(own) != (n_rows,):
                raise InputError(f"{name} has shape {np.shape(own)}; expected ({n_rows},).")
        if value is not None and (value := pd.Series(value)).dtype.kind not in "iuf":
            raise InputError(f"`value` must hold numbers; it has {value.iloc[0]!r}.")
        weights = as_weights(sample_weight, n_rows)
        counts = weights is not None and is_whole(weights) and model.schema.weight_unit == 1
        threshold = self.threshold_ or model.rankers[target].calibration.prevalence
        return Review(
            model,
            target,
            coded,
            self._facts(ranked, target),
            probabilities,
            threshold,
            probabilities > threshold,
            positive,
            weights,
            counts,
            weights if counts else None,
            None if groups is None else group_codes(pd.Series(groups)),
            None if value is None else value.to_numpy(float, na_value=np.nan),
            by,
            getattr(self, "_input_curve", None),
            card=self._shown(),
        )

    def _shown(self) -> dict[str, Any] | None:
        """The text of a card."""
        return None

    def _facts(self, ranked: Any, target: int) -> dict[str, str]:
        params, model = self.get_params(), self.model_  # type: ignore[attr-defined]
        solver = (
            "" if params.get("solver", "greedy") == "greedy" else f", solver {params['solver']}"
        )
        if model.schema.positive and ranked == 1:  # the 1 of `read_dataset`, as the file spelt it
            ranked = ", ".join(model.schema.positive)
        size = model.rankers[target].weights.size
        kind = f"{self._settings.kernel} kernel{solver}, k = {size:,}"
        facts = {
            "Model": "a scorecard" if self._shown() else kind,
            "Ranks": f"class {ranked}",
            "Inputs": f"{model.inputs.size:,} of {model.schema.n_columns:,} columns",
            "Positives in training": f"{model.rankers[target].calibration.prevalence:.1%}",
        }
        if auc := (model.held_out or {}).get("auc", getattr(self, "best_score_", None)):
            facts["Validation AUC"] = f"{auc:.3f}"
        names = model.schema.input_names()
        signs = params["monotonic_cst"]
        signs = (
            signs if hasattr(signs, "items") else dict(enumerate([] if signs is None else signs))
        )
        for title, sign in (("Never falls with", 1), ("Never rises with", -1)):
            if held := [column for column, own in signs.items() if own == sign]:
                facts[title] = ", ".join(names[position(names, c, "monotonic_cst")] for c in held)
        return facts
