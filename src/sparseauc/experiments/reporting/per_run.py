"""One number for each run of a claim's source, be that a fit, a trace or a sweep."""

import numpy as np
import pandas as pd

from sparseauc.core.arrays import Frame, Series
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.reporting.specs import MEASURES

RUN = ["dataset", "method", "seed", "fold"]
_CHANCE = 0.5


def _with_failures(data: Frame, metric: str) -> Frame:
    """A diverged fit has no AUC. It counts as chance, or else as the worst run on its dataset."""
    if "auc" not in data:
        return data
    failed = data["auc"].isna()
    data = data.assign(diverged=failed).fillna({"auc": _CHANCE})
    if metric == "auc" or metric not in data:
        return data
    worst = data[metric].where(np.isfinite(data[metric])).groupby(data["dataset"])
    worst = worst.transform("min" if MEASURES[metric].sign > 0 else "max")
    return data.assign(**{metric: data[metric].mask(failed, worst)})


def _settling_epochs(traces: Frame) -> float:
    """The passes until a trace is within a tenth of the best fall, and stays so to its end.

    The swept value that gets there first counts. The objective starts at 1, that of the zero model.
    A run that never settles takes all its passes.
    """
    falls = 1 - traces.fillna({"value": 0}).pivot_table("objective", "epochs", "value")
    if falls.empty:
        return float(traces["epochs"].max())
    near = falls >= 0.9 * falls.iloc[-1].max()
    settled = near[::-1].cummin().any(axis=1)[::-1]
    return float(settled.idxmax() if settled.any() else settled.index[-1])


def _mean_aucs(traces: Frame) -> Series:
    """Each run's mean AUC where every run has a curve, along the axis of its figure.

    That is the logarithm of the oracle calls or, for methods that count none, the passes.
    """
    has_calls = traces["oracle_calls"].all()
    traces = traces.assign(x=np.log(traces["oracle_calls"]) if has_calls else traces["epochs"])
    runs = traces.groupby(RUN[1:])
    ends = runs["x"].max()
    finished = ends[~runs["diverged"].any()]
    places = np.linspace(
        runs["x"].min().max(), finished.min() if len(finished) else ends.max(), 100
    )
    means = {key: np.interp(places, own["x"], own["auc"]).mean() for key, own in runs}
    return pd.Series(means).rename_axis(RUN[1:])


def per_run(data: Frame, spec: Section) -> tuple[Frame, str]:
    """A row per run, and the name of its measure.

    A trace counts at its end, or after the claim's `passes`. A sweep counts by its mean, or `at`
    one value.
    """
    metric = spec.get("metric", "auc")
    data = _with_failures(data, metric)
    if "at" in spec:  # a method without the swept setting has one row, with no value
        data = data[data["value"].isna() | (data["value"] == spec["at"])]
    if metric == "settling_epochs":
        values = data.groupby(RUN)[["epochs", "value", "objective"]].apply(_settling_epochs)
    elif metric == "mean_auc":
        values = pd.concat({name: _mean_aucs(own) for name, own in data.groupby("dataset")})
    elif metric == "auc_range":
        values = data.groupby(RUN)["auc"].max() - data.groupby(RUN)["auc"].min()
    elif "axis" in data and "epochs" not in data:
        values = data.groupby(RUN)[metric].mean()
    else:
        data = data[data["epochs"] <= spec["passes"]] if "passes" in spec else data
        traces = [*RUN, "axis", "value"] if "axis" in data else RUN
        values = data.drop_duplicates(traces, keep="last").groupby(RUN)[metric].mean()
    runs = data.drop_duplicates(RUN).drop(columns=metric, errors="ignore")
    return runs.join(values.rename(metric), on=RUN), metric
