"""The estimators' plots, comparison and report. matplotlib is imported when needed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import Label, Table, TableLike
from sparseauc.core.artifacts import write_text
from sparseauc.core.errors import InputError
from sparseauc.data.labels import unlabelled_text
from sparseauc.deploy.explained import Explained
from sparseauc.deploy.review import Review
from sparseauc.estimators.deployment import DeploymentMixin
from sparseauc.estimators.labels import as_weights, known_targets
from sparseauc.estimators.reviewed_rows import Columns, as_groups, reviewed
from sparseauc.estimators.rivals import Rival, class_scores, rival_scores
from sparseauc.fitting.constraints import position
from sparseauc.fitting.settings import Settings
from sparseauc.model.comparison import auc_difference
from sparseauc.model.labels import labelled_rows
from sparseauc.model.measures import Estimate
from sparseauc.model.schema import as_table, take_rows
from sparseauc.sharding.gathering import in_memory

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KINDS = {
    "additive": "a sum of {} tables, each of one input or of a pair",
    "linear": "a weighted sum of {} terms",
}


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
        top : int, default=20
            The largest number of inputs to show.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default those of a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        from sparseauc.deploy.model_plots import plot_importance

        shares = self.feature_importances_[self.model_.inputs]
        return plot_importance(_axes(ax), self.model_.input_names, shares, top)

    def plot_shape(
        self,
        X: TableLike,
        column: str | int,
        *,
        label: Label | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw what one input adds to the log-odds, above its distribution in `X`.

        In a linear or additive model, the line (or a level's bar) is the input's own term. In other
        models it is the mean of `explain`. Where the effect also depends on other inputs, dots show
        single rows.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.
        column : str or int
            One of `inputs_`, or the position of an unnamed column.
        label : int or str, optional
            With more than two classes, the class to explain against the rest.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default those of a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        from sparseauc.deploy.model_plots import plot_shape

        target = self._target(label)
        rows = Explained.of(self.model_, X, target)
        j = rows.find(column)
        return plot_shape(_axes(ax), rows, j)

    def plot_pair(
        self,
        X: TableLike,
        first: str | int,
        second: str | int,
        *,
        label: Label | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw two inputs as a heat map, in the cells that hold rows of `X`.

        The map shows the pair's own table if the model has one, and else the total effect of the
        two inputs.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.
        first : str or int
            The input on the horizontal axis.
        second : str or int
            The input on the vertical axis.
        label : int or str, optional
            With more than two classes, the class to explain against the rest.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default those of a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        from sparseauc.deploy.model_plots import plot_pair

        target = self._target(label)
        rows = Explained.of(self.model_, X, target)
        across, up = rows.find(first), rows.find(second)
        if across == up:
            raise InputError(f"a pair needs two inputs; got {first!r} twice.")
        return plot_pair(_axes(ax), rows, across, up)

    def plot_reasons(
        self,
        X: TableLike,
        row: int = 0,
        *,
        top: int = 10,
        label: Label | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw one row's values and what each adds to its log-odds.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.
        row : int, default=0
            The position in `X` of the row to draw.
        top : int, default=10
            The largest number of inputs to show. The others share one bar.
        label : int or str, optional
            With more than two classes, the class to explain against the rest.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default those of a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        from sparseauc.deploy.model_plots import plot_reasons

        target, table = self._target(label), as_table(X)
        if not -table.shape[0] <= row < table.shape[0]:
            raise InputError(f"X has {table.shape[0]:,} rows, and none at position {row}.")
        rows = Explained.of(self.model_, take_rows(table, np.array([row])), target)
        return plot_reasons(_axes(ax), rows, 0, top)

    def _ranking(self, X: Table, y: ArrayLike) -> tuple[NDArray[np.bool_], NDArray]:
        """A mask of the positive rows, and scores that rise with their risk."""
        self._target(None)
        scores = class_scores(self.model_, X, 0, self.n_jobs)
        return known_targets(self.model_, y, scores.size)[0], scores

    def _lacks_classes(self) -> bool:
        """Whether this card was read from a file, and has not yet been fitted to labels."""
        return hasattr(self, "_places")

    def _filled_labels(self, y: ArrayLike) -> tuple[ArrayLike, NDArray[np.bool_]]:
        """Return `y` with a known label in each row that has none, and a mask of the other rows."""
        labelled = labelled_rows(y, None if self._lacks_classes() else self._fitted())
        kept = labelled.rows
        if kept.all():
            return y, kept
        if not kept.any():
            raise InputError(f"{unlabelled_text(labelled.left_out, kept.size)}.")
        labelled.warn()
        places = np.where(kept, np.arange(kept.size), kept.argmax())
        return np.asarray(y, object).ravel()[places].tolist(), kept

    def compare(
        self,
        other: Rival,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        label: Label | None = None,
    ) -> Estimate:
        """Estimate this model's AUC minus another model's, on the same rows and for the same class.

        Parameters
        ----------
        other : estimator or array-like of shape (n_samples,)
            A fitted estimator of this package, any fitted scikit-learn classifier, or scores that
            rise with the risk of `pos_label_`.
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the columns of both models, preferably ones that neither was fitted on.
        y : array-like of shape (n_samples,)
            The labels. Rows whose label is missing or unknown are left out, with a warning.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows of the population each row stands for.
        groups : array-like of shape (n_samples,), optional
            The group of each row. The interval allows for dependence within a group.
        label : int or str, optional
            With more than two classes, the one whose probabilities are compared.

        Returns
        -------
        Estimate
            The difference as `value`, with DeLong's paired 95% interval from `low` to `high`.

        Examples
        --------
        >>> import numpy as np
        >>> from sparseauc import SparseAUCClassifier
        >>> X, y = np.arange(8.0)[:, None], [0, 0, 0, 0, 1, 1, 1, 1]
        >>> model = SparseAUCClassifier(kernel="linear").fit(X, y)
        >>> model.compare([0, 1, 2, 5, 3, 4, 6, 7], X, y).value
        0.125
        """
        given: dict[str, Any] = {"y": y, "sample_weight": sample_weight, "groups": groups}
        X, given = in_memory(X, given if hasattr(other, "fit") else given | {"other": other})
        other = given.get("other", other)
        y, kept = self._filled_labels(given["y"])
        if label is None:
            target, (positive, scores) = 0, self._ranking(X, y)
        else:
            target = self._target(label)
            scores = class_scores(self.model_, X, target, self.n_jobs)
            positive = known_targets(self.model_, y, scores.size)[target]
        if isinstance(other, ReviewMixin) and (self._lacks_classes() or other._lacks_classes()):
            their_positive, theirs = other._ranking(X, y)
            theirs = theirs if np.array_equal(their_positive, positive) else -theirs
        elif self._lacks_classes():
            classes = np.asarray(y)[[positive.argmin(), positive.argmax()]]
            theirs = rival_scores(other, X, replace(self.model_, classes=classes))
        else:
            theirs = rival_scores(other, X, self.model_, target)
        if (missing := np.isnan(theirs) & kept).any():
            raise InputError(f"the other model has no score at position {missing.argmax()}.")
        weights = as_weights(given["sample_weight"], scores.size)
        codes = as_groups(given["groups"], scores.size)
        if not 0 < positive[kept].sum() < kept.sum():
            raise InputError("the labelled rows are all of one class; AUC needs two.")
        weights, codes = (None if part is None else part[kept] for part in (weights, codes))
        return auc_difference(positive[kept], scores[kept], theirs[kept], weights, codes)

    def report(
        self,
        X: TableLike,
        y: ArrayLike | None,
        path: str | Path,
        *,
        label: Label | None = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        by: Columns | None = None,
        value: str | ArrayLike | None = None,
        protected: Columns | None = None,
        against: Rival | str | Mapping[str, Rival] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        """Write one self-contained HTML page for a reviewer.

        The page opens with the most important findings. Then come the measures and curves on these
        rows, the alerts at several budgets, the drift from training, and each input's shape and
        bins.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            The rows to report on, preferably not those of training. Shapes are drawn from up to
            5,000 of them.
        y : array-like of shape (n_samples,), or None
            The labels. Rows whose label is missing or unknown are left out and counted. With None,
            the page has no measures of accuracy.
        path : str or Path
            The file to write.
        label : int or str, optional
            With more than two classes, the one to report on, against the rest.
        groups : array-like of shape (n_samples,), optional
            The group of each row. The intervals allow for dependence within a group.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows of the population each row stands for.
        by : str, list of str, array-like or data frame, optional
            Columns whose segments or periods are measured separately, as names in `X` or as values.
        value : str or array-like, optional
            An amount for each row, such as money. The page shows how much of it the alerts catch.
        protected : str, list of str, array-like or data frame, optional
            Protected attributes, as names in `X` or as values. The page compares the ranking, the
            calibration and the alerts between their levels, and lists the inputs that are proxies
            for them. By default, those that were named in training, if `X` has them.
        against : estimator, array-like or str, optional
            Another model as in `compare`, or a column of `X` that holds its scores. A mapping with
            one entry gives it a name.
        notes : sequence of str, default=()
            Paragraphs of plain text for the top of the page.
        """
        from sparseauc.deploy.report import page

        review = self._review(X, y, label, groups, sample_weight, by, value, protected, against)
        write_text(page(replace(review, notes=[notes] if isinstance(notes, str) else notes)), path)

    def _review(
        self,
        X: Table,
        y: ArrayLike | None,
        label: Label | None = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        by: Columns | None = None,
        value: str | ArrayLike | None = None,
        protected: Columns | None = None,
        against: Rival | str | Mapping[str, Rival] | None = None,
    ) -> Review:
        """The data that `report` shows, for the same arguments."""
        target = self._target(label)
        review = reviewed(
            self.model_,
            target,
            X,
            y,
            threshold=self.threshold_,
            n_jobs=self.n_jobs,
            groups=groups,
            sample_weight=sample_weight,
            by=by,
            value=value,
            protected=protected,
            against=against,
        )
        facts = {"Outcome": review.outcome} | self._facts(target)
        curve = getattr(self, "_rule_curve", None) or getattr(self, "_input_curve", None)
        if len(self.model_.rankers) > 1:  # its AUCs are means over the classes
            curve = None
        return replace(review, facts=facts, curve=curve, card=self._shown())

    def _shown(self) -> dict[str, Any] | None:
        """The text of a card, or None for any other model."""
        return None

    def _kind(self, target: int) -> str:
        """The kind and size of the model, in plain words."""
        if self._shown():
            return "a scorecard"
        ranker = self.model_.rankers[target]
        kernel, size = self._settings.kernel, ranker.weights.size
        if ranker.solver is not None:
            return f"fitted by {ranker.solver}"
        if ranker.features.n_tables == size:
            kernel = "additive"
        kind = _KINDS.get(kernel, "a sum of {} terms, in which inputs act together")
        solver = getattr(self, "solver", "greedy")
        return kind.format(f"{size:,}") + ("" if solver == "greedy" else f", fitted by {solver}")

    def _facts(self, target: int) -> dict[str, str]:
        model = self.model_
        facts = {
            "Model": self._kind(target),
            "Inputs": f"{model.inputs.size:,} of {model.schema.n_columns:,} columns",
            "Positives in training": f"{model.rankers[target].calibration.prevalence:.1%}",
        }
        if model.held_out and len(model.rankers) == 1:  # of several classes, it is their mean
            facts["Reference AUC"] = f"{model.held_out['auc']:.3f}, stored with the model"
        names = model.schema.input_names()
        signs: Any = getattr(self, "monotonic_cst", None)
        if not hasattr(signs, "items"):
            signs = dict(enumerate([] if signs is None else signs))
        for title, sign in (("Never falls with", 1), ("Never rises with", -1)):
            if held := [column for column, given in signs.items() if given == sign]:
                facts[title] = ", ".join(names[position(names, c, "monotonic_cst")] for c in held)
        return facts
