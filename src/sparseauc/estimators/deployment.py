"""What comes after the fit: explanations, the threshold, and export."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from copy import copy
from functools import wraps
from numbers import Real
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted

from sparseauc.core.arrays import Label, Table, TableLike, is_dask
from sparseauc.core.errors import DriftWarning, InputError, silenced, unknown_name, warn
from sparseauc.deploy.reasons import Reasons, Wording
from sparseauc.estimators.labels import as_weights
from sparseauc.model.explanations import explain, names_by_position
from sparseauc.model.importances import importances
from sparseauc.model.measures import Ranked
from sparseauc.model.model import Coded, Model
from sparseauc.sharding.gathering import in_memory

if TYPE_CHECKING:
    from onnx import ModelProto

_SUREST = 36.0  # log-odds, beyond which a probability rounds to 1


Method = TypeVar("Method", bound=Callable[..., Any])


def partitioned(method: Method) -> Method:
    """Let a scoring method take a Dask frame, and return a lazy result with the same index."""

    @wraps(method)
    def score(self: Any, X: Table, *arguments: Any, **options: Any) -> Any:
        if not is_dask(X):
            return method(self, X, *arguments, **options)
        from sparseauc.sharding.scores import lazy_scores

        check_is_fitted(self)
        twin = copy(self)  # a later fit must not change these scores

        def score_partition(rows: Table) -> Any:
            return getattr(twin, method.__name__)(rows, *arguments, **options)

        return lazy_scores(X, twin.model_, score_partition, method.__name__, twin.classes_)

    return cast(Method, score)


class DeploymentMixin:
    """Explains, thresholds and exports the `model_` of an estimator."""

    model_: Model
    threshold: float | None
    n_jobs: int | None

    def _fitted(self) -> Model:
        if "model_" not in vars(self):  # scikit-learn's own test takes as long as scoring a row
            check_is_fitted(self)
        return self.model_

    @partitioned
    def _scores(self, X: Table) -> NDArray[np.float64]:
        return self._fitted().scores(X, self.n_jobs, type(self).__name__)

    def _scores_with(
        self, X: Table, given: Mapping[str, Any]
    ) -> tuple[NDArray[np.float64], dict[str, Any]]:
        """The raw scores in memory, each beside its own label or whatever else is `given`.

        Weighted rows draw no warning of drift, since only their weights make them a population.
        """
        model = self._fitted()
        is_weighted = given.get("sample_weight") is not None
        with silenced(DriftWarning) if is_weighted else nullcontext():
            if is_dask(X):
                from sparseauc.sharding.scores import gathered_scores

                return gathered_scores(X, given, model, self._scores)
            X, given = in_memory(X, given)
            return self._scores(X), given

    def _target(self, label: Any) -> int:
        """The index in `model_.rankers` of the ranker of class `label`."""
        self._fitted()
        classes = self.model_.classes.tolist()
        ranked = classes[-len(self.model_.rankers) :]
        if label is None and len(ranked) > 1:
            raise InputError(f"the model has {len(classes)} classes; name one with `label`.")
        if label is not None and label not in ranked:
            raise InputError(unknown_name("ranked class", label, map(repr, ranked)))
        return 0 if label is None else ranked.index(label)

    @partitioned
    def explain(self, X: TableLike | Coded, label: Label | None = None) -> pd.DataFrame:
        """Split each row's log-odds into a contribution from each input.

        In a linear or additive model the contributions are the model's own terms, and the table of
        a pair is split equally between its inputs. Cosines are split by integrated gradients from
        the mean training row.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.
        label : int or str, optional
            With more than two classes, the one whose log-odds against the rest are explained.

        Returns
        -------
        DataFrame of shape (n_samples, n_inputs + 1)
            A column for each input, and then `baseline`, the log-odds of the mean training row.
            Each row sums to its log-odds. The index is that of `X`.

        Examples
        --------
        >>> from sparseauc import SparseAUCClassifier
        >>> model = SparseAUCClassifier(k=1, kernel="linear")
        >>> model = model.fit([[0, 5], [1, 5], [2, 5]], [0, 0, 1])
        >>> model.explain([[1, 5]]).round(2).to_dict("list")["x0"]
        [0.0]
        """
        target = self._target(label)
        explanation, names = explain(self.model_, X, target), names_by_position(self.model_)
        columns = [
            "baseline (input)" if names[j] == "baseline" else names[j] for j in explanation.columns
        ]
        values = np.column_stack(
            [explanation.contributions, np.full(len(explanation[2]), explanation.baseline)]
        )
        return pd.DataFrame(
            values, X.index if isinstance(X, pd.DataFrame) else None, [*columns, "baseline"]
        )

    @partitioned
    def reasons(
        self, X: TableLike | Coded, count: int = 3, wording: Wording = None
    ) -> pd.DataFrame:
        """List the inputs, or pairs of inputs, that raise each row's risk most.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.
        count : int, default=3
            The number of reasons for each row.
        wording : str, Path or dict, optional
            Your own words for the reasons: a file with the columns `input`, `code` and `text`, or a
            text for each input.

        Returns
        -------
        DataFrame
            For the first reason, `reason_1` names the input and `reason_1_value` gives its value or
            bin. `reason_1_size` is the log-odds that it adds above the training mean or, on a card,
            its distance in points from the input's safest bin. `wording` adds `reason_1_code` and
            `reason_1_text`. The index is that of `X`.
        """
        self._fitted()
        frame = pa.table(Reasons(self.model_, count, wording).of(X)).to_pandas()
        return frame.set_axis(X.index) if isinstance(X, pd.DataFrame) else frame

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """How much each training column's contribution to the log-odds varies. They sum to 1.

        It is the mean absolute deviation of `explain` on up to 1,024 training rows. A model that
        never saw its rows at once, or is very wide, has an estimate from its weights instead.
        """
        self._fitted()
        return importances(self.model_)

    def _require_two_classes(self, what: str) -> None:
        self._fitted()
        if (count := self.model_.classes.size) > 2:
            raise InputError(f"{what} needs two classes, and the model has {count}.")

    @property
    def threshold_(self) -> float | None:
        """The probability above which `predict` gives `pos_label_`; None with 3+ classes."""
        return self.model_.threshold(self.threshold)

    def set_threshold(
        self,
        X: TableLike | None = None,
        *,
        budget: float | None = None,
        sample_weight: ArrayLike | None = None,
        miss_cost: float | None = None,
        false_alarm_cost: float | None = None,
    ) -> Self:
        """Set the parameter `threshold`, which `predict` obeys and `save` stores.

        Give either `X` and `budget`, or the two costs.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features), optional
            Rows like those that will be scored. They need no labels.
        budget : float, optional
            The share of those rows to alert on, such as 0.05. Rows of equal score stay together, so
            the alerts may fall short of the budget, but never exceed it.
        sample_weight : array-like of shape (n_samples,), optional
            The number of rows that each row of `X` stands for. The budget is a share of those.
        miss_cost : float, optional
            The cost of a positive row that raises no alert.
        false_alarm_cost : float, optional
            The cost of a negative row that raises an alert. The expected cost is lowest at the
            threshold false_alarm_cost / (false_alarm_cost + miss_cost).

        Returns
        -------
        self
            This estimator.

        Examples
        --------
        >>> import numpy as np
        >>> from sparseauc import SparseAUCClassifier
        >>> X = np.arange(100.0)[:, None]
        >>> model = SparseAUCClassifier(kernel="linear").fit(X, X[:, 0] % 30 < X[:, 0] / 4)
        >>> int(model.set_threshold(X, budget=0.05).predict(X).sum())
        5
        >>> model.set_threshold(miss_cost=9, false_alarm_cost=1).threshold
        0.1
        """
        self._require_two_classes("a threshold")
        if X is not None and budget is not None and miss_cost is false_alarm_cost is None:
            scores, given = self._scores_with(X, {"sample_weight": sample_weight})
            weights = as_weights(given["sample_weight"], len(scores))
            calibration = self.model_.rankers[0].calibration
            log_odds = scores[:, 0] * calibration.slope + calibration.intercept
            self.threshold = budget_threshold(log_odds, budget, weights)
        elif budget is None and miss_cost is not None and false_alarm_cost is not None:
            self.threshold = cost_threshold(miss_cost, false_alarm_cost)
        else:
            raise InputError("give either `X` and `budget`, or `miss_cost` and `false_alarm_cost`.")
        return self

    def to_sql(
        self,
        table: str,
        dialect: str = "postgres",
        *,
        keep: str | Sequence[str] = (),
        alert: bool = False,
        reasons: int = 0,
        wording: Wording = None,
    ) -> str:
        """Write one SELECT that scores the raw rows of a table. It needs the `export` extra.

        Parameters
        ----------
        table : str
            A table or view, such as `claims` or `risk.claims`, with the columns of `inputs_`.
        dialect : {"postgres", "duckdb", "sqlite", "spark"}, default="postgres"
            The database that will run it.
        keep : str or sequence of str, default=()
            Columns of the table, such as its key, to put first in the result.
        alert : bool, default=False
            Whether to add a column `alert`, which is 1 where `predict` gives the positive class and
            else 0.
        reasons : int, default=0
            The number of reasons to add for each row, in the columns that `reasons` gives. It needs
            an additive model or a card.
        wording : str, Path or dict, optional
            Your own words for the reasons: a file with the columns `input`, `code` and `text`, or a
            text for each input.

        Returns
        -------
        str
            Its column `probability` is that of `pos_label_`. With more than two classes, there is
            a column `probability_<class>` for each. A row with an unreadable value gets NULL.

        Raises
        ------
        InputError
            If the model cannot be exported, with the reason.
        """
        from sparseauc.deploy.plan import require_extra

        self._fitted()
        if alert:
            self._require_two_classes("`alert`")
        require_extra("sqlglot")
        from sparseauc.deploy.sql import to_sql

        kept = [keep] if isinstance(keep, str) else list(keep)
        why = Reasons(self.model_, reasons, wording) if reasons else None
        return to_sql(self.model_, table, dialect, kept, self.threshold_ if alert else None, why)

    def to_onnx(self) -> "ModelProto":
        """Convert the model to an ONNX graph. It needs the `export` extra.

        Returns
        -------
        onnx.ModelProto
            It has an input of shape (rows, 1) for each of `inputs_`. A categorical input is text,
            with "" for a missing value. Any other is a double, with NaN for a missing value and
            dates in seconds since 1970. A model of unnamed columns has the single input `X`. The
            output `probability` is that of the positive class or, with more than two classes, has a
            column for each.

        Raises
        ------
        InputError
            If the model cannot be exported, with the reason.
        """
        from sparseauc.deploy.plan import require_extra

        self._fitted()
        require_extra("onnx")
        from sparseauc.deploy.graph import to_onnx

        return to_onnx(self.model_, self.threshold_)


def budget_threshold(log_odds: NDArray, budget: float, weights: NDArray | None = None) -> float:
    """A threshold, between two scores, that at most the share `budget` of the rows exceed."""
    if not (isinstance(budget, Real) and 0 < budget < 1):
        raise InputError(f"`budget` is a share between 0 and 1, such as 0.05; got {budget!r}.")
    if weights is not None:
        log_odds, weights = log_odds[weights > 0], weights[weights > 0]
    ranked = Ranked.of(log_odds, None, weights)
    highest_quiet = ranked.budget_cut(budget)
    # Scores that differ by rounding alone are ties, or a database might split them otherwise.
    alerts = ranked.above(highest_quiet + 1e-9).scores
    cut = (highest_quiet + alerts[-1]) / 2 if alerts.size else highest_quiet + 1e-6
    if cut > _SUREST:
        raise InputError(f"over {budget:.3g} of the rows have a probability that rounds to 1.")
    if not alerts.size:
        tied = ranked.above(highest_quiet - 1e-9).rows.sum() / ranked.rows.sum()
        warn(
            f"a budget of {budget:.2%} gives no alerts, since {tied:.2%} of the rows tie for the "
            f"highest score. Raise it, or take exactly that many rows with `predict --top`."
        )
    return float(expit(max(cut, -700)))


def cost_threshold(miss_cost: float, false_alarm_cost: float) -> float:
    """The probability above which an alert costs less than none."""
    for name, cost in (("miss_cost", miss_cost), ("false_alarm_cost", false_alarm_cost)):
        if not (isinstance(cost, Real) and 0 < cost < np.inf):
            raise InputError(f"`{name}` must be a positive number; got {cost!r}.")
    return min(float(false_alarm_cost / (false_alarm_cost + miss_cost)), float(expit(_SUREST)))
