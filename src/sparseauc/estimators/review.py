"""The estimators' plots and report. matplotlib is imported only when one is asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sparseauc.core.arrays import Table
from sparseauc.core.errors import InputError
from sparseauc.estimators.deployment import DeploymentMixin
from sparseauc.estimators.labels import as_labels
from sparseauc.fitting.constraints import position
from sparseauc.fitting.sample import targets_of
from sparseauc.model.model import Coded
from sparseauc.model.schema import as_table, take_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SAMPLED_ROWS = 5000
_SAMPLED_CELLS = 10_000_000


def _axes(ax: "Axes | None") -> "Axes":
    import matplotlib.pyplot as plt

    return ax or plt.subplots(figsize=(5.5, 3.6), layout="constrained")[1]


class ReviewMixin(DeploymentMixin):
    """Draws the `model_` of an estimator."""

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
        notes: Sequence[str] = (),
    ) -> None:
        """Write one self-contained HTML page for a reviewer.

        It has the measures and curves on these rows, the alerts at several budgets, the inputs
        with their shapes and pairs, AUC against their number where known, and two rows' reasons.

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
            Rows of a group count together in the AUC's interval.
        notes : sequence of str
            Paragraphs of plain text for the top of the page.
        """
        from scipy.special import expit

        from sparseauc.core.artifacts import write_text
        from sparseauc.deploy.model_plots import Explained
        from sparseauc.deploy.report import Review, page

        target, model = self._target(label), self.model_
        coded = model.read(X)
        probabilities = expit(model.log_odds(coded, self.n_jobs)[:, target])
        n_rows, ranked = probabilities.size, model.classes[-len(model.rankers) :].tolist()[target]
        positive = None if y is None else targets_of(as_labels(y, n_rows), model.classes)[target]
        if positive is not None and not 0 < positive.sum() < n_rows:
            raise InputError(f"measures need rows of class {ranked!r} and of another; pass y=None.")
        if groups is not None and np.shape(groups) != (n_rows,):
            raise InputError(f"groups has shape {np.shape(groups)}; expected ({n_rows},).")
        count = min(n_rows, _SAMPLED_ROWS, max(100, _SAMPLED_CELLS // max(model.inputs.size, 1)))
        some = np.sort(np.random.default_rng(0).choice(n_rows, count, replace=False))
        threshold = self.threshold_ or model.rankers[target].calibration.prevalence
        review = Review(
            self._facts(ranked, target),
            probabilities,
            threshold,
            positive,
            Explained.of(model, Coded(coded.values[some]), target),
            None if groups is None else np.asarray(groups),
            getattr(self, "input_curve_", None),
            [notes] if isinstance(notes, str) else notes,
        )
        write_text(page(review), path)

    def _facts(self, ranked: Any, target: int) -> dict[str, str]:
        params, model = self.get_params(), self.model_  # type: ignore[attr-defined]
        solver = "" if params["solver"] == "greedy" else f", solver {params['solver']}"
        if model.schema.positive and ranked == 1:  # the 1 of `read_dataset`, as the file spelt it
            ranked = ", ".join(model.schema.positive)
        size = model.rankers[target].weights.size
        facts = {
            "Model": f"{params['kernel']} kernel{solver}, k = {size:,}",
            "Ranks": f"class {ranked}",
            "Inputs": f"{model.inputs.size:,} of {model.schema.n_columns:,} columns",
            "Positives in training": f"{model.rankers[target].calibration.prevalence:.1%}",
        }
        if hasattr(self, "best_score_"):
            facts["Validation AUC"] = f"{self.best_score_:.3f}"
        names = model.schema.input_names()
        signs = params["monotonic_cst"]
        signs = (
            signs if hasattr(signs, "items") else dict(enumerate([] if signs is None else signs))
        )
        for title, sign in (("Never falls with", 1), ("Never rises with", -1)):
            if held := [column for column, own in signs.items() if own == sign]:
                facts[title] = ", ".join(names[position(names, c, "monotonic_cst")] for c in held)
        return facts
