"""The estimators' check of new rows against those of training."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparseauc.core.arrays import Label, Table, TableLike, is_dask
from sparseauc.core.errors import DriftWarning, InputError, silenced
from sparseauc.data.columns import match_name
from sparseauc.data.frames import column_at, distinct_values
from sparseauc.deploy.monitor_result import Monitoring
from sparseauc.deploy.monitoring import Monitor
from sparseauc.estimators.deployment import DeploymentMixin
from sparseauc.estimators.labels import as_weights
from sparseauc.model.labels import labelled_rows
from sparseauc.model.schema import as_table


def _counted(
    empty: Callable[[], Monitor], positive: Label | None, table: Table, given: Mapping[str, Any]
) -> Monitor:
    """A monitor of some rows in memory, with the "y", "sample_weight" and "groups" `given`."""
    monitor, n_rows = empty(), table.shape[0]
    if not n_rows:
        return monitor
    model, weights = monitor.model, given.get("sample_weight")
    for name, values in given.items():
        if np.ndim(values) and len(values) != n_rows:
            raise InputError(f"X has {n_rows:,} rows, but {name} has {len(values):,}.")
    with silenced(DriftWarning):
        coded = model.read(table)
    levels = {}
    if monitor.new_levels:
        places = model.schema.places(table, model.inputs, "the model")
        levels = {j: distinct_values(column_at(table, places[j])) for j in monitor.new_levels}
    if weights is not None:  # one partition may have no weight at all
        weights = as_weights(weights, n_rows) if np.any(weights) else np.zeros(n_rows)
    labels = None if given.get("y") is None else labelled_rows(given["y"], model, positive)
    monitor.add_labelled(coded, labels, weights, levels=levels, groups=given.get("groups"))
    return monitor


class MonitoringMixin(DeploymentMixin):
    """Monitors the `model_` of an estimator."""

    def monitor(
        self,
        X: TableLike,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        label: Label | None = None,
    ) -> Monitoring:
        """Check how far these rows have drifted from training, and whether the model still holds.

        Each of `y`, `sample_weight` and `groups` is by default the column of `X` that had that
        role in training, if `X` has it.

        Parameters
        ----------
        X : array-like, sparse matrix, data frame or Dask frame
            New rows, with the raw columns of training.
        y : array-like of shape (n_samples,), optional
            The labels. A row whose label is missing or unknown counts only toward the checks of
            drift.
        sample_weight : array-like of shape (n_samples,), optional
            How many rows of the population each row stands for.
        groups : array-like of shape (n_samples,), optional
            A value that is shared by rows that are not independent. Without it, the rows are
            assumed to come in groups as large as those of training.
        label : int or str, optional
            With more than two classes, the one to monitor against the rest. With two, the positive
            label, if `y` spells its classes differently from training.

        Returns
        -------
        Monitoring
            A data frame, indexed by input and then `score`. `psi` is the population stability
            index, `rows_moved` the share of rows that changed bin, and `log_odds_shift` what the
            shift adds to the mean log-odds. `finding` words a row's findings, and `drifted` marks
            a major one. With labels, the last row also has `auc` and the `predicted` and
            `observed` rates, beside their `held_out_` values. The attributes `verdict`,
            `findings`, `checked` and `unchecked` hold the whole result, that of the labels too.

        Examples
        --------
        >>> import numpy as np
        >>> from sparseauc import SparseAUCClassifier
        >>> X = np.random.default_rng(0).lognormal(size=(2000, 1))
        >>> model = SparseAUCClassifier(kernel="linear").fit(X[:1000], X[:1000, 0] > 4)
        >>> model.monitor(X[1000:]).verdict
        'clear'
        >>> [(found.kind, found.direction) for found in model.monitor(X[1000:] / 100).findings]
        [('rescaled', 'down'), ('score', 'down')]
        """
        model = self._fitted()
        positive = label if model.classes.size == 2 else None
        target = self._target(label) if positive is None else 0
        empty = partial(Monitor, model, target, self.threshold_)
        table: Any = X if is_dask(X) else as_table(X)
        given, notes = {"y": y, "sample_weight": sample_weight, "groups": groups}, []
        columns = {str(name): name for name in getattr(table, "columns", ())}
        roles = model.roles.label or model.schema.label, model.roles.weight, model.roles.group
        for key, role in zip(given, roles, strict=True):
            if given[key] is None and role and (name := match_name(role, columns)):
                given[key] = table[columns[name]]
        if given["sample_weight"] is None and model.roles.weight:
            notes.append(f"The rows have no column {model.roles.weight!r}, so each counts once.")
        count = partial(_counted, empty, positive)
        if is_dask(table):
            from sparseauc.estimators.monitoring_dask import counted_partitions

            names = model.input_names if model.schema.names else None
            monitor = counted_partitions(count, table, given, names)
        else:
            monitor = count(table, given)
        is_new = positive is not None and positive != model.classes.tolist()[1]
        if is_new and monitor.ranked is not None and not monitor.ranked.sums[1].any():
            raise InputError(f"no row has the label {positive!r}, which `label` names as positive.")
        return monitor.result(notes)
