"""The estimator of a card that a person can add up."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from sparseauc.core.arrays import Label, Table, TableLike, dense
from sparseauc.core.auc import weighted_auc
from sparseauc.core.errors import InputError, warn
from sparseauc.core.limits import FIT_LESS, within_memory
from sparseauc.data.labels import spelling
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.estimators.card_forms import CardFormsMixin
from sparseauc.estimators.deployment import partitioned
from sparseauc.estimators.labels import as_labels, as_weights, known_targets, ranked_classes
from sparseauc.estimators.parameters import Folds, Signs, SpecialValues
from sparseauc.estimators.training import Seed, read_rows
from sparseauc.families.cards.card_file import read_lines
from sparseauc.families.cards.edited import EditedCard, card_of_lines, read_card
from sparseauc.families.cards.features import Card
from sparseauc.families.cards.fitter import CardFitter, counted, totals_of
from sparseauc.families.cards.matching import label_among, matched, only_inputs, with_levels_of
from sparseauc.families.cards.points import counting_up, credit_scale, in_credit_form
from sparseauc.families.cards.risks import Outcomes, refuse_backwards, with_risks
from sparseauc.families.cards.sheets import card_of, meaning_of
from sparseauc.fitting.settings import Settings
from sparseauc.fitting.training import Rows, Training
from sparseauc.model.model import Coded, Model
from sparseauc.model.ranker import Ranker
from sparseauc.model.schema import as_table, is_frame
from sparseauc.sharding.gathering import in_memory

MAX_RULES = 100
_FINE_POINTS = 10_000  # a credit card's points are rounded from points this fine


def _class_of(training: Training) -> str:
    """The positive class as the user spells it, even if the rows hold only a file's 1 and 0."""
    return ", ".join(Model(training.sample.columns, training.classes, []).file_positive)


class Scorecard(CardFormsMixin, BaseSparseAUC):
    """A card of a few rules with whole points, chosen to rank two classes.

    Print a fitted card to see its rules and the risk at each total.

    Parameters
    ----------
    k : int, default=10
        The largest number of rules, up to 100. A rule tests one input for a round threshold, a set
        of levels, a special value or a missing value.
    max_points : int, default=9
        The largest number of points for one rule. More points mean a higher risk.
    pdo : float, optional
        The number of points that double the odds of a good outcome. Setting `pdo` or `base` gives a
        credit card, on which more points mean a lower risk. With only `base` set, it is 20.
    base : (float, float), optional
        A total of points on a credit card, and the odds of good to bad at that total. With only
        `pdo` set, it is (600, 50).
    min_share : float, default=0.0
        The smallest share of the training rows that a bin with a rule may hold.
    gaps : {"own", "neutral"}, default="own"
        How a missing value is treated. With "own" it can have a rule. With "neutral" it has none,
        and scores as most rows do.
    max_inputs : float, optional
        The largest number of raw columns that the card may read. With `input_costs`, it is their
        largest total cost.
    required : list of str or int, optional
        Columns that the model must read, by name or position. They count toward `max_inputs`.
    input_costs : dict, optional
        The cost of each column, by name or position. Columns that are not listed cost 1.
    monotonic_cst : dict or array-like of shape (n_features,), optional
        For each column, 1 if the risk must never fall as it rises, -1 if the risk must never rise,
        and 0 for no constraint. The column may be an ordered pandas category.
    special_values : list, dict of lists, or list of lists, optional
        Numbers that are codes, not amounts, for all columns or for each. Each gets its own bin. By
        default obvious codes such as 999999 are detected; an empty list turns that off.
    cv : int, splitter or list of (train, validation) index arrays, optional
        The folds for `validation_curve_`. By default five, or fewer for large data.
    threshold : float, optional
        The risk above which `predict` gives the positive class. By default it is the share of
        positives in training, which balances the error rates of the two classes.
    pos_label : int, str or bool, optional
        The positive class, which risks, alerts and reasons are about. By default it is the greater
        number, "yes" or True, or else the rarer of two words.
    random_state : int or RandomState, optional
        The seed of the folds. By default it is 0.
    n_jobs : int, optional
        The number of threads: one by default, and every core for -1. The model does not depend on
        it.
    card : list, optional
        The lines of a given card, as `from_card` sets them. `fit` then keeps its rules and points,
        and fits only the risks.
    keep_scale : bool, default=False
        Whether a given credit card keeps its `pdo` and `base` when its risks are fitted. Its base
        points then move, so that the mean risk is right. Otherwise the scale is fitted to the
        points.

    Attributes
    ----------
    card_ : DataFrame
        A row for each rule, with its `input`, `rule` and `points`, the number of training `rows`
        that meet it, their `rate` of positives, and the `meaning` of the points.
    risk_table_ : DataFrame
        A row for each total of `points`, with its `risk`, a 95% interval from `low` to `high`, and
        its training `rows` and `positives`.
    validation_curve_ : dict of str to ndarray
        The validation "auc" and its "standard_error" for each number of rules, "k".
    model_ : Model
        The fitted model as plain data: its schema, features, weights and calibration.
    inputs_ : list of str
        The raw columns that the model reads.
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    pos_label_ : int, str, bool or None
        The positive class. It is None with more than two classes.
    threshold_ : float or None
        The risk above which `predict` gives the positive class.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of str
        The names of those columns, if they had names.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from sparseauc import Scorecard
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"age": rng.uniform(20, 90, 4000), "noise": rng.random(4000)})
    >>> y = rng.random(4000) < np.where(X["age"] > 60, 0.3, 0.02)
    >>> model = Scorecard(k=1).fit(X, y)
    >>> model.card_[["rule", "points"]].to_numpy().tolist()
    [['age > 60', 1]]
    """

    _saved_attributes = (*BaseSparseAUC._saved_attributes, "_rule_curve")
    _places: dict[str, str]  # each input's line in a card's file; deleted by the first fit

    def __init__(
        self,
        k: int = 10,
        *,
        max_points: int = 9,
        pdo: float | None = None,
        base: tuple[float, float] | None = None,
        min_share: float = 0.0,
        gaps: str = "own",
        max_inputs: float | None = None,
        required: Iterable[str | int] | None = None,
        input_costs: Mapping[str, float] | Mapping[int, float] | None = None,
        monotonic_cst: Signs | None = None,
        special_values: SpecialValues | None = None,
        cv: Folds | None = None,
        threshold: float | None = None,
        pos_label: Label | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        card: Sequence[Sequence[str | int]] | None = None,
        keep_scale: bool = False,
    ) -> None:
        self.k = k
        self.max_points = max_points
        self.pdo = pdo
        self.base = base
        self.min_share = min_share
        self.gaps = gaps
        self.max_inputs = max_inputs
        self.required = required
        self.input_costs = input_costs
        self.monotonic_cst = monotonic_cst
        self.special_values = special_values
        self.cv = cv
        self.threshold = threshold
        self.pos_label = pos_label
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.card = card
        self.keep_scale = keep_scale

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        """An older pickle has the validation curve under another name."""
        if "_input_curve" in state:
            state["_rule_curve"] = state.pop("_input_curve")
        super().__setstate__(state)

    def _fitted(self) -> Model:
        if hasattr(self, "_places"):
            raise InputError(
                "a card from a file has no risks yet: call `fit`, `calibrate` or `refit`."
            )
        return super()._fitted()

    def _scale(self) -> tuple[float, float, float] | None:
        """A credit card's `pdo`, base points and base odds, or None for any other card."""
        if self.pdo is None and self.base is None:
            return None
        points, odds = (600, 50) if self.base is None else self.base
        return self.pdo or 20, points, odds

    def _plan(self) -> tuple[CardFitter, Settings]:
        given, is_credit = self._given(), self._scale() is not None
        if is_credit and "max_points" in given:
            raise InputError("the credit form takes its points from `pdo`, not from `max_points`.")
        if self.keep_scale and not is_credit:
            raise InputError("`keep_scale` is for a credit card, and this card has no scale.")
        if self.k > MAX_RULES:
            raise InputError(f"a card has at most {MAX_RULES} rules; got k = {self.k}.")
        seed = 0 if self.random_state is None else self._seed()
        fitter = CardFitter(_FINE_POINTS if is_credit else self.max_points, self.min_share)
        return fitter, Settings("card", seed=seed, n_jobs=self.n_jobs, k=self.k, gaps=self.gaps)

    def _take(self, training: Training, ranker: Ranker, held: dict[str, float] | None) -> Self:
        model = self._finished(training, [counted(ranker, training.sample)], held)
        if hasattr(self, "_places"):
            del self._places
        return self._set_model(model, self._plan()[1])

    def _fit(self, rows: Rows) -> Self:
        if self.card is not None:
            return self._fit_given(card_of_lines(self.card), rows)
        fitter, settings = self._plan()
        sample = (training := self._training(fitter, settings, rows)).sample
        if (classes := training.classes.size) > 2:
            raise InputError(f"Only binary classification is supported; y has {classes} classes.")
        if sample.constraints and (count := sample.constraints.required.sum()) > self.k:
            raise InputError(f"k = {self.k} cannot hold {count} `required` columns.")
        ranker, held, curve = fitter.validated(settings, training, self.cv)
        if scale := self._scale():
            ranker = in_credit_form(ranker, *scale)
        else:
            ranker = counting_up(ranker, self.max_points)
        self._take(training, ranker, held)._rule_curve = curve
        return self

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Choose the rules and their points. With a given `card`, fit only the risks.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Raw columns, which may hold missing values, categories and dates.
        y : array-like of shape (n_samples,)
            The labels, of two classes.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows of the population each row stands for. Rates and thresholds follow the
            weights, but a large weight does not count as more evidence.
        groups : array-like of shape (n_samples,), optional
            Rows that share a value, such as the visits of one patient, are not independent. They
            share a fold, and the card is fitted and calibrated for new groups.

        Returns
        -------
        self
            This estimator.
        """
        return self._fit_rows(X, y, sample_weight, groups)

    @classmethod
    def from_card(
        cls,
        path: str | Path | pd.DataFrame,
        pos_label: Label | None = None,
        *,
        keep_scale: bool = False,
    ) -> Self:
        """Read a card from a file, such as one that `to_csv` wrote and a person then edited.

        The card gives `points` and `score` at once. It becomes a full model after `fit`, which
        keeps its rules and points; so does the `fit` of a clone. `refit` gives the rules new
        points.

        Parameters
        ----------
        path : str, Path or data frame
            Delimited text, a workbook or a frame, with the columns `input`, `rule` and `points`.
        pos_label : int, str or bool, optional
            The class whose risk the card gives, if it is not the one that the file states.
        keep_scale : bool, default=False
            Whether a credit card keeps its scale as well as the points of its bins.

        Returns
        -------
        Scorecard
            The card, without fitted risks.

        Raises
        ------
        InputError
            If a line cannot be read. The message names the line and the cause.
        """
        given = read_card(path)
        model, card = given.model, card_of(given.model)
        if pos_label is not None:
            model = replace(model, schema=replace(model.schema, positive=[spelling(pos_label)]))
        size = min(len(card.rules), MAX_RULES)
        self = cls(size, pos_label=pos_label, card=given.lines, keep_scale=keep_scale)
        if card.base is None:
            self.max_points = min(max(9, *(abs(rule.points) for rule in card.rules)), _FINE_POINTS)
        else:
            pdo, odds = (
                float(f"{x:.9g}") for x in credit_scale(card, model.rankers[0].calibration)
            )
            self.pdo, self.base = pdo, (card.anchor, odds)
        self._places = given.places
        return self._set_model(model, self._plan()[1])

    def _positive_label(self, model: Model, X: Table, y: NDArray) -> Any:
        """`pos_label`, or else the card's own class if `y` has it."""
        if self.pos_label is not None:
            return self.pos_label
        return label_among(X, y, meaning_of(model).positive)

    def _matched(
        self, model: Model, places: Mapping[str, str], rows: Rows
    ) -> tuple[Training, Ranker]:
        """Prepare these rows for training, and map the model's card onto their columns."""
        twin = copy(self)
        twin.pos_label = self._positive_label(model, rows.table, rows.y)
        rows = rows._replace(kept=[*rows.kept, *model.input_names])
        training = twin._training(*self._plan(), rows)
        if training.classes.size > 2:
            raise InputError(f"a card needs two classes, and y has {training.classes.size}.")
        card, schema = matched(model, training.sample.columns, places)
        sample = replace(training.sample, schema=schema)
        if schema.levels != training.sample.columns.levels:
            sample = replace(sample, X=schema.apply(training.raw(slice(None))))
        return replace(training, sample=sample), replace(model.rankers[0], features=card)

    def _with_risks(self, ranker: Ranker, outcomes: Outcomes, label: str) -> Ranker:
        return with_risks(ranker, outcomes, label, self._scale() if self.keep_scale else None)

    def _take_given(self, training: Training, ranker: Ranker) -> Self:
        """Store a card whose rules were not chosen here. Its reference AUC is on these rows."""
        reference = Outcomes.of(ranker, training.sample).ranked(ranker.calibration).summary()
        self._take(training, ranker, reference)._rule_curve = None
        return self

    def _fit_given(self, given: EditedCard, rows: Rows) -> Self:
        training, ranker = self._matched(given.model, given.places, rows)
        outcomes = Outcomes.of(ranker, training.sample)
        return self._take_given(training, self._with_risks(ranker, outcomes, _class_of(training)))

    def calibrate(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the risks again on these rows, keeping the rules and their points.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows of the population each row stands for.

        Returns
        -------
        self
            This estimator.
        """
        if hasattr(self, "_places"):
            self.card = self.card or read_lines(self.card_)  # an older pickle lacks it
            return self.fit(X, y, sample_weight)
        self._plan()
        ((positive, scores),), weights = self._labelled_scores(X, y, sample_weight)
        if positive.all() or not positive.any():
            raise InputError(f"calibration needs rows of each class: {self.classes_.tolist()}.")
        outcomes = Outcomes(scores, positive, weights)
        ranker = self._with_risks(
            self.model_.rankers[0], outcomes, ", ".join(self.model_.file_positive)
        )
        assert isinstance(card := ranker.features, Card)
        card = replace(card, totals=totals_of(card, scores, positive, weights))
        self.model_ = replace(self.model_, rankers=[replace(ranker, features=card)])
        return self

    def refit(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the points and the risks again on these rows, keeping the rules.

        Columns of `X` that the card does not read have no effect.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows of the population each row stands for.

        Returns
        -------
        self
            This estimator.
        """
        model, places = super()._fitted(), getattr(self, "_places", {})
        with within_memory("The fit", FIT_LESS):
            rows = read_rows(X, y, sample_weight, pos_label=self.pos_label)
            rows = rows._replace(table=only_inputs(model, rows.table, places))
            training, ranker = self._matched(model, places, rows)
            sample, (fitter, settings) = training.sample, self._plan()
            if Outcomes.of(ranker, sample).auc().high < 0.5:
                warn(
                    f"the card's points ran the other way for class "
                    f"{_class_of(training)}, whose risk it gives after this refit. If "
                    f"it is about the other class, name that with `pos_label`."
                )
            assert isinstance(ranker.features, Card)
            ranker = fitter.refit(settings, sample, ranker.features.rules)
            if scale := self._scale():
                ranker = in_credit_form(ranker, *scale)
            self._take_given(training, ranker)
        if self.card is not None:
            self.card = read_lines(self.card_)
        return self

    @partitioned
    def points(self, X: TableLike | Coded) -> NDArray[np.int64]:
        """Add up the points of each row.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.

        Returns
        -------
        ndarray of int64, of shape (n_samples,)
            The totals.
        """
        model = super()._fitted()
        if hasattr(self, "_places") and not isinstance(X, Coded):
            if not is_frame(X := as_table(X)):  # a file's card knows columns by name alone
                X = pd.DataFrame(dense(X)).add_prefix("x")
            model = with_levels_of(model, X)
        return model.points(X, type(self).__name__)

    def _ranking(self, X: Table, y: ArrayLike) -> tuple[NDArray[np.bool_], NDArray]:
        """A mask of the positive rows, and scores that rise with the risk."""
        model, (X, given) = super()._fitted(), in_memory(X, {"y": y})
        y = given["y"]
        scores = card_of(model).direction * np.asarray(self.points(X), float)
        if not hasattr(self, "_places"):
            return known_targets(model, y, scores.size)[0], scores
        labels = as_labels(y, scores.size)
        label = ranked_classes(labels, None, self._positive_label(model, X, labels)).tolist()[1]
        if not meaning_of(model).positive:  # the class is only a guess
            refuse_backwards(card_of(model), Outcomes(scores, labels == label), label)
        return labels == label, scores

    def score(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Compute the AUC on these rows. Most classifiers give accuracy here.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows of the population each row stands for.

        Returns
        -------
        float
            The area under the ROC curve.
        """
        if not hasattr(self, "_places"):
            return super().score(X, y, sample_weight)
        X, given = in_memory(X, {"y": y, "sample_weight": sample_weight})
        positive, scores = self._ranking(X, given["y"])
        return weighted_auc(positive, scores, as_weights(given["sample_weight"], scores.size))

    @property
    def k_(self) -> int:
        """The number of rules; in the credit form, of bins."""
        return len(card_of(self.model_).rules)

    @property
    def validation_curve_(self) -> dict[str, NDArray]:
        """Validation "auc" and its "standard_error" by the number of rules, "k"."""
        if (curve := getattr(self, "_rule_curve", None)) is None:
            raise AttributeError(
                "validation_curve_ needs a `fit` on six rows or more of each class"
            )
        return {"k" if name == "rules" else name: values for name, values in curve.items()}
