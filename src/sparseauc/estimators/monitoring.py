"""The estimators' check of new rows against those of training."""

import warnings
from typing import Any

from numpy.typing import ArrayLike

from sparseauc.core.arrays import Frame, Table
from sparseauc.deploy.monitoring import Monitor
from sparseauc.estimators.deployment import DeploymentMixin
from sparseauc.estimators.labels import known_targets


class MonitoringMixin(DeploymentMixin):
    """Monitors the `model_` of an estimator."""

    def monitor(self, X: Table, y: ArrayLike | None = None, *, label: Any = None) -> Frame:
        """How far these rows have moved from training, and whether the model still holds.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,), optional
        label : optional
            As in `explain`.

        Returns
        -------
        DataFrame
            Indexed by input, and then `score`. `psi` is the population stability index, and
            `log_odds_shift` what the shift adds to the mean log-odds. `drifted` marks a PSI from
            0.25 that chance cannot explain, and `finding` words it. With labels, the last row also
            has `auc` and the `predicted` and `observed` rates, beside their `held_out_` values.
        """
        monitor = Monitor(self._fitted(), target := self._target(label))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "these rows differ from training")
            coded = self.model_.read(X)
        n_rows = coded.values.shape[0]
        monitor.add(coded, None if y is None else known_targets(self.model_, y, n_rows)[target])
        return monitor.frame()
