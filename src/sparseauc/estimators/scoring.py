"""The estimators' predictions, their AUC and their calibration."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparseauc.core.arrays import Table, TableLike
from sparseauc.core.auc import weighted_auc
from sparseauc.core.errors import InputError
from sparseauc.estimators.deployment import DeploymentMixin, partitioned
from sparseauc.estimators.labels import as_weights, known_targets
from sparseauc.model.calibration import Calibration
from sparseauc.model.labels import labelled_rows
from sparseauc.model.model import Coded


class ScoringMixin(DeploymentMixin):
    """Scores rows with the `model_` of an estimator."""

    def _labelled_scores(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[list[tuple[NDArray, NDArray]], NDArray | None]:
        """Each ranker's labels and raw scores, and the weights, of the rows that count.

        Those are the rows that have a label and a weight above zero.
        """
        scores, given = self._scores_with(X, {"y": y, "sample_weight": sample_weight})
        y, weights = given["y"], as_weights(given["sample_weight"], len(scores))
        if np.shape(y) == (len(scores),):
            labelled = labelled_rows(y, positive=self.model_.classes)
            if labelled.left_out and labelled.rows.any():
                labelled.warn()
                y, scores = np.asarray(y, object)[labelled.rows].tolist(), scores[labelled.rows]
                weights = None if weights is None else weights[labelled.rows]
        targets = known_targets(self.model_, y, len(scores))
        kept = slice(None) if weights is None else weights > 0
        pairs = [
            (positive[kept], column[kept])
            for positive, column in zip(targets, scores.T, strict=True)
        ]
        return pairs, None if weights is None else weights[kept]

    def _margins(self, X: Table) -> NDArray[np.float64]:
        """With two classes, scores that are above zero for an alert. With more, the log-odds."""
        scores, (slopes, offsets) = self._scores(X), self.model_.affine(self.threshold)
        return scores[:, 0] + offsets[0] if slopes.size == 1 else scores * slopes + offsets

    @partitioned
    def decision_function(self, X: TableLike | Coded) -> NDArray[np.float64]:
        """Compute scores that are higher for `classes_[1]`, and above zero where it is predicted.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            The scores. With more than two classes, each class's log-odds against the rest.
        """
        margins = self._margins(X)
        return np.nextafter(-margins, np.inf) if self.model_.flipped else margins

    @partitioned
    def predict(self, X: TableLike | Coded) -> NDArray:
        """Predict the class of each row.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.

        Returns
        -------
        ndarray of shape (n_samples,)
            The positive class where the risk is above `threshold_`, and else the negative one. With
            more than two classes, the most likely class.
        """
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(1)]

    @partitioned
    def predict_proba(self, X: TableLike | Coded) -> NDArray[np.float64]:
        """Predict the calibrated probability of each class.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            A column for each of `classes_`.
        """
        probabilities = self._fitted().probabilities(X, self.n_jobs, type(self).__name__)
        return probabilities[:, ::-1].copy() if self.model_.flipped else probabilities

    @partitioned
    def predict_risk(self, X: TableLike | Coded) -> NDArray[np.float64]:
        """Predict the probability of the positive class, `pos_label_`.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.

        Returns
        -------
        ndarray of shape (n_samples,)
            The risks: the column of `predict_proba` that belongs to the positive class.
        """
        self._require_two_classes("`predict_risk`")
        return self.model_.probabilities(X, self.n_jobs, type(self).__name__)[:, 1].copy()

    def score(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Compute the AUC on these rows. Most classifiers give accuracy here.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows with the raw columns of training.
        y : array-like of shape (n_samples,)
            The labels. Rows whose label is missing, or is a word such as "pending", are left out
            with a warning.
        sample_weight : array-like of shape (n_samples,), optional
            A pair of rows counts as the product of their weights.

        Returns
        -------
        float
            The area under the ROC curve. With more than two classes, its mean over the classes in
            `y`.
        """
        pairs, weights = self._labelled_scores(X, y, sample_weight)
        present = [pair for pair in pairs if pair[0].any() or len(pairs) == 1]
        return float(np.mean([weighted_auc(*pair, weights) for pair in present]))

    def calibrate(self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the probabilities and the default threshold again, keeping the ranking.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
            Rows to calibrate on, preferably not those of training.
        y : array-like of shape (n_samples,)
            The labels. Rows without one are left out with a warning.
        sample_weight : array-like of shape (n_samples,), optional
            The number of rows that each row stands for. The probabilities, and the default
            threshold, are those of that population.

        Returns
        -------
        self
            This estimator.
        """
        pairs, weights = self._labelled_scores(X, y, sample_weight)
        if not all(0 < positive.sum() < positive.size for positive, _ in pairs):
            raise InputError(f"calibration needs rows of each class: {self.classes_.tolist()}.")
        rankers = [
            replace(ranker, calibration=Calibration.platt(scores, positive, weights))
            for ranker, (positive, scores) in zip(self.model_.rankers, pairs, strict=True)
        ]
        self.model_ = replace(self.model_, rankers=rankers)
        return self

    @property
    def classes_(self) -> NDArray:
        """The labels, sorted. A model stored by release 0.1 keeps its positive class last."""
        return self.model_.classes[:: -1 if self.model_.flipped else 1]
