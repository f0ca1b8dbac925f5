"""The papers' figures. Each public function takes the rows to draw and returns a figure.

Lines are means over runs. Up to four in a panel have a band of one standard error either side; the
bands of more would hide the lines.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sparseauc.core.arrays import Frame
from sparseauc.core.errors import InputError
from sparseauc.experiments.plots.ranks import critical_difference
from sparseauc.experiments.plots.style import (
    log_axis,
    method_style,
    outstanding_style,
    panels,
    slot_style,
)
from sparseauc.experiments.reporting.checks import RESOLUTION
from sparseauc.experiments.reporting.ranks import rank_methods
from sparseauc.experiments.reporting.runs import mean_scores
from sparseauc.experiments.reporting.specs import TRACE_MEASURES
from sparseauc.solvers.registry import BUILT_IN

LABELS = {
    "auc": "test AUC",
    "top_f1": "F1 of the k* largest weights",
    "epochs": "passes over the data",
    "oracle_calls": "oracle calls",
    "seconds": "CPU seconds",
    "objective": "training objective, L",
    "gap": "objective gap, L − min L",
    "excess": "L − its least on final support",
    "variance": "variance of the update",
    "positive_share": "share of positives, r",
    "precision": "markers / genes selected",
    "recall": "markers selected / markers",
    "D_share": "D / n",
    "k_share": "k / D",
    "step": "relative step size",
    "batch": "inner batch, A",
    "bandwidth": "relative bandwidth",
}
_MOST_BANDS = 4
_BY_ROWS = " (a call per row read)"
_LOGARITHMIC = ("oracle_calls", "seconds", "gap", "excess", "variance")


def _style(label: str) -> dict[str, Any]:
    method = label.removesuffix(_BY_ROWS)
    return method_style(method) if method in BUILT_IN else outstanding_style(method)


def _line(axis: Axes, curve: Any, label: str, style: dict[str, Any]) -> None:
    """`curve` is a series of heights, indexed by x."""
    every = 1 if len(curve) <= 16 else 0.12
    axis.plot(curve.index, curve, label=label, markevery=every, **{"linewidth": 1.3} | style)


def _level_of_split(data: Frame) -> Any:
    """For each row, the mean over the methods of the median AUC in its run."""
    split = ["dataset", "seed", "fold"]
    levels = data.groupby([*split, "method"])["auc"].median().groupby(split).mean()
    return data.join(levels.rename("level"), on=split)["level"]


def _methods(axis: Axes, data: Frame, x: str, y: str, x_label: str | None = None) -> None:
    if y not in data:
        raise InputError(f"`{y}` is not among the recorded measures: {', '.join(data)}.")
    methods = data["method"].nunique()
    # A hard split lowers every method's AUC alike, which says nothing about their differences.
    varied = data[y] - _level_of_split(data) if y == "auc" and methods > 1 else data[y]
    for method, rows in data.groupby("method", sort=False):
        style = {"markerfacecolor": "none"} | _style(method)
        if rows[x].isna().all():  # the method lacks this setting
            axis.axhline(rows[y].mean(), label=method, markevery=[1], **{"linewidth": 1} | style)
            continue
        mean, error = rows.groupby(x)[y].mean(), varied[rows.index].groupby(rows[x]).sem()
        _line(axis, mean, method, style)
        if methods <= _MOST_BANDS:
            band = {"color": style["color"], "alpha": 0.18, "linewidth": 0}
            axis.fill_between(mean.index, mean - error, mean + error, **band)
    axis.set(xlabel=x_label or LABELS.get(x, x), ylabel=LABELS.get(y, y))


def _at_common_checkpoints(traces: Frame) -> Frame:
    """One method's traces, interpolated if its runs differ in their stages, as with a tuned batch.

    They are drawn from the first checkpoint at which all have an output.
    """
    runs = [own for _, own in traces.groupby(["seed", "fold"])]
    longest = max(runs, key=len)
    axis = "oracle_calls" if longest["oracle_calls"].any() else "epochs"
    if all(np.array_equal(own[axis], longest[axis][: len(own)]) for own in runs):
        return traces
    places = longest[axis][longest[axis] >= max(own[axis].iloc[0] for own in runs)].to_numpy()
    measures = traces.columns.intersection(list(TRACE_MEASURES))
    return pd.concat(
        own.iloc[[0] * places.size].assign(
            **{name: np.interp(places, own[axis], own[name]) for name in measures}
        )
        for own in runs
    )


def _along(data: Frame, x: str) -> Frame:
    """Traces with `x` averaged over runs at each checkpoint: no two runs take the same time."""
    traces = (own for _, own in data.groupby(["dataset", "method"], sort=False))
    data = pd.concat(map(_at_common_checkpoints, traces), ignore_index=True)
    checkpoint = data.groupby(["dataset", "method", "seed", "fold"]).cumcount()
    data = data.assign(**{x: data.groupby(["dataset", "method", checkpoint])[x].transform("mean")})
    for method, rows in data.groupby("method") if x in ("oracle_calls", "epochs") else ():
        if rows[x].any():
            continue
        if not rows["epochs"].any():
            raise InputError(
                f"{method} reports no `{x}`, so it has no curve. Yield Fit(w, epochs=…, "
                f"oracle_calls=…), or leave it out with the figure's `methods`."
            )
        data.loc[rows.index, x] = (rows["epochs"] * rows["training_rows"]).round().astype(int)
        data.loc[rows.index, "method"] = method + _BY_ROWS
    return data


def _facets(data: Frame, by: str = "dataset") -> tuple[Any, Iterator[tuple[Any, Any]]]:
    groups = list(data.groupby(by, sort=False))
    columns = min(len(groups), 4)
    figure, axes = panels(math.ceil(len(groups) / columns), columns)
    for axis, (name, _) in zip(axes.flat, groups, strict=False):
        axis.set_title(str(name))
    for axis in axes.flat[len(groups) :]:
        axis.remove()
    return figure, zip(axes.flat, (rows for _, rows in groups), strict=False)


def _by_dataset(
    data: Frame, x: str, x_label: str | None = None, log_base: int | None = None
) -> Figure:
    figure, facets = _facets(data)
    for axis, rows in facets:
        if log_base:
            log_axis(axis, base=log_base)
        _methods(axis, rows, x, "auc", x_label)
    return figure


def unavailable(reason: str = "the data for this figure could not be had") -> Figure:
    """A figure that says only why there is none."""
    figure, axes = panels(1, 1, height=1)
    axes[0, 0].text(0.5, 0.5, f"unavailable: {reason}", ha="center")
    axes[0, 0].axis("off")
    return figure


def curves(data: Frame, x: Sequence[str] = ("epochs",), y: Sequence[str] = ("auc",)) -> Figure:
    """Traces, with a column per dataset and a row per pair of measures."""
    pairs, datasets = [(across, up) for up in y for across in x], data["dataset"].unique()
    figure, axes = panels(len(pairs), len(datasets), height=2.6 if len(pairs) > 1 else 2.9)
    for row, (across, up) in zip(axes, pairs, strict=True):
        placed = _along(data, across)
        for axis, dataset in zip(row, datasets, strict=True):
            _methods(axis, placed[placed["dataset"] == dataset], across, up)
            for which, measure in (("x", across), ("y", up)):
                if measure in _LOGARITHMIC:
                    log_axis(axis, which)
            axis.set_title(dataset)
    return figure


def oracle_calls(data: Frame) -> Figure:
    """Test AUC against oracle calls."""
    return _by_dataset(_along(data, "oracle_calls"), "oracle_calls", log_base=10)


def online(data: Frame) -> Figure:
    """Test AUC along a single pass."""
    return _by_dataset(_along(data, "epochs"), "epochs", "share of the training rows seen")


def floors(data: Frame) -> Figure:
    """Median curves at each swept value: the gap and, below, the excess over the final support."""
    groups = data.groupby("dataset", sort=False)
    figure, axes = panels(2, len(groups), height=2.6)
    for column, (dataset, own) in zip(axes.T, groups, strict=True):
        curves = own.groupby(["method", "axis", "value"], sort=False, dropna=False)
        for axis, measure in zip(column, ("gap", "excess"), strict=True):
            for slot, ((method, name, value), rows) in enumerate(curves):
                heights = rows.groupby("epochs")[measure].median().reset_index(drop=True)
                heights = heights[(heights > RESOLUTION).cummin()].rename(lambda at: at + 1)
                label = method + f", {LABELS.get(name, name)} = {value:g}" * pd.notna(value)
                _line(axis, heights, label, slot_style(slot))
            log_axis(axis, "y")
            axis.set(title=dataset, xlabel="stage or pass", ylabel=LABELS[measure])
    return figure


def ranks(data: Frame, metric: str = "auc", higher_is_better: bool = True) -> Figure:
    """The critical-difference diagram of a measure."""
    scores = mean_scores(data, metric).dropna()
    if scores.empty or scores.shape[1] < 2:
        return unavailable(f"ranks need `{metric}` of two methods")
    return critical_difference(rank_methods(scores, higher_is_better))


def auc_by_k(data: Frame) -> Figure:
    """Test AUC against k."""
    return _by_dataset(data, "value", "genes kept, k", 10)


def auc_by_step(data: Frame) -> Figure:
    """Test AUC against the step; a diverged fit counts as 0.5."""
    return _by_dataset(data.fillna({"auc": 0.5}), "value", "step size, η", 2)


def sensitivity(data: Frame) -> Figure:
    """Test AUC against each swept setting; a diverged fit counts as 0.5."""
    figure, axes = panels(data["dataset"].nunique(), data["axis"].nunique(), width=2.9, height=2.5)
    groups = data.fillna({"auc": 0.5}).groupby(["dataset", "axis"], sort=False)
    for axis, ((dataset, name), rows) in zip(axes.flat, groups, strict=True):
        log_axis(axis, base=2)
        _methods(axis, rows, "value", "auc", LABELS.get(name, name))
        axis.set_title(dataset)
    return figure


def imbalance_convergence(data: Frame) -> Figure:
    """Test AUC by pass, over its final level, at each share of positives."""
    figure, facets = _facets(data.assign(panel="k* = " + data["true_support"].astype(str)), "panel")
    for axis, panel in facets:
        log_axis(axis)
        for slot, (share, rows) in enumerate(panel.groupby("positive_share")):
            plateau = rows.loc[rows["epochs"] > 0.9 * rows["epochs"].max(), "auc"].mean()
            curve = rows.groupby("epochs")["auc"].mean() / plateau
            _line(axis, curve, f"r = {share:g}", slot_style(slot))
        axis.set(xlabel=LABELS["epochs"], ylabel="test AUC / its final level")
    return figure


def imbalance(data: Frame) -> Figure:
    """Test AUC and support F1 against the share of positives."""
    figure, axes = panels(1, 2, width=4.2, height=3.4)
    data = data[data["true_support"] == data["true_support"].min()]
    for axis, metric in zip(axes.flat, ["auc", "top_f1"], strict=True):
        _methods(axis, data, "positive_share", metric)
    return figure


def markers_by_k(data: Frame) -> Figure:
    """Precision and recall of the known markers against k."""
    if "recall" not in data:
        return unavailable()
    groups = data.dropna(subset="recall").groupby("dataset", sort=False)
    figure, axes = panels(2, len(groups))
    for column, (dataset, rows) in zip(axes.T, groups, strict=True):
        for axis, metric in zip(column, ["precision", "recall"], strict=True):
            log_axis(axis)
            _methods(axis, rows, "value", metric, "genes kept, k")
            axis.set_title(dataset)
    return figure


def variance(data: Frame) -> Figure:
    """The variance of SPAM's and VRSPAM's updates, and test AUC, by pass."""
    groups = data.groupby("dataset", sort=False)
    figure, axes = panels(len(groups), 2, width=4.2, height=2.6)
    for (left, right), (dataset, rows) in zip(axes, groups, strict=True):
        _methods(
            left,
            rows[rows["method"].isin(["SPAM-L2", "VRSPAM-L2"]) & (rows["variance"] > 0)],
            "epochs",
            "variance",
        )
        _methods(right, rows, "epochs", "auc")
        log_axis(left, "y")
        left.set_title(dataset)
        right.set_title(dataset)
    return figure


def auc_by_density(data: Frame) -> Figure:
    """Test AUC against the share of nonzero weights."""
    data = data.assign(density=data["nonzeros"] / data["features"])
    mean_density = data.groupby(["dataset", "method", "value"])["density"].transform("mean")
    return _by_dataset(data.assign(density=mean_density), "density", "share of nonzero weights")


def run_time(data: Frame) -> Figure:
    """The CPU time of a final fit, by dataset."""
    datasets, methods = list(data["dataset"].unique()), list(data["method"].unique())
    figure, ((axis,),) = panels(1, 1, width=2 + 0.6 * len(datasets), height=3.6)
    for offset, method in zip(np.linspace(-0.3, 0.3, len(methods)), methods, strict=True):
        times = 1000 * data[data["method"] == method].groupby("dataset")["fit_seconds"].agg(
            ["mean", "sem"]
        )
        places = [datasets.index(name) + offset for name in times.index]
        axis.errorbar(
            places,
            times["mean"],
            times["sem"],
            label=method,
            **_style(method) | {"linestyle": ""},
        )
    log_axis(axis, "y")
    axis.set_xticks(range(len(datasets)), datasets, rotation=35, ha="right")
    axis.set(xlabel="dataset", ylabel="CPU time of one fit (ms)")
    return figure
