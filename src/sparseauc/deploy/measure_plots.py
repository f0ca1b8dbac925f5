"""Pictures of how well probabilities rank and fit labelled rows."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray
from scipy.stats import beta

from sparseauc.deploy.model_plots import LOWERS, PLAIN, RAISES

_POINTS = 500
_CHANCE = {"color": PLAIN, "linewidth": 0.7, "linestyle": ":"}


def _alerts(positive: NDArray, probabilities: NDArray) -> tuple[NDArray, NDArray]:
    """The number of alerts, and of positives among them, as the threshold falls."""
    order = np.argsort(-probabilities, kind="stable")
    ends = np.flatnonzero(np.append(np.diff(probabilities[order]) < 0, True))
    ends = ends[np.unique(np.linspace(0, 1, _POINTS) ** 2 * (ends.size - 1) // 1).astype(int)]
    return ends + 1, np.cumsum(positive[order])[ends]


def _finish(ax: Axes, title: str, xlabel: str, ylabel: str, y_is_share: bool = True) -> None:
    ax.set(title=title, xlabel=xlabel, ylabel=ylabel)
    ax.spines[["top", "right"]].set_visible(False)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    if y_is_share:
        ax.yaxis.set_major_formatter(PercentFormatter(1))


def _mark(ax: Axes, x: float, y: float) -> None:
    ax.plot(x, y, "o", color=RAISES, label="the threshold")
    ax.legend(frameon=False)


def plot_roc(ax: Axes, positive: NDArray, probabilities: NDArray, alerts: NDArray) -> None:
    """The ROC curve, with a dot for `alerts`."""
    raised, found = _alerts(positive, probabilities)
    ax.plot(np.r_[0, raised - found] / (~positive).sum(), np.r_[0, found] / positive.sum(), LOWERS)
    ax.plot([0, 1], [0, 1], **_CHANCE)
    _mark(ax, alerts[~positive].mean(), alerts[positive].mean())
    _finish(ax, "ROC", "False positive rate", "True positive rate")


def plot_precision(ax: Axes, positive: NDArray, probabilities: NDArray, alerts: NDArray) -> None:
    """Precision against recall, with a dot for `alerts`."""
    raised, found = _alerts(positive, probabilities)
    ax.plot(found / positive.sum(), found / raised, LOWERS, drawstyle="steps-pre")
    ax.axhline(positive.mean(), **_CHANCE)
    if alerts.any():
        _mark(ax, alerts[positive].mean(), positive[alerts].mean())
    ax.set_ylim(0, 1.03)
    _finish(ax, "Precision and recall", "Recall", "Precision")


def plot_lift(ax: Axes, positive: NDArray, probabilities: NDArray, alerts: NDArray) -> None:
    """Precision over prevalence, against the share of rows alerted on."""
    raised, found = _alerts(positive, probabilities)
    steady = raised >= min(20, raised[-1])
    ax.plot(raised[steady] / positive.size, (found / raised)[steady] / positive.mean(), LOWERS)
    ax.axhline(1, **_CHANCE)
    if alerts.any():
        _mark(ax, alerts.mean(), positive[alerts].mean() / positive.mean())
    ax.set_ylim(bottom=0)
    _finish(ax, "Lift", "Share of rows, highest first", "Times the rate of positives", False)


def plot_calibration(ax: Axes, positive: NDArray, probabilities: NDArray, alerts: NDArray) -> None:
    """The rate of positives in each tenth of the probabilities, with Jeffreys' 95% interval."""
    cuts = np.quantile(probabilities, np.arange(1, 10) / 10)
    bins = np.unique(np.searchsorted(cuts, probabilities), return_inverse=True)[1]
    rows, found = np.bincount(bins), np.bincount(bins, positive)
    expected = np.bincount(bins, probabilities) / rows
    low, high = beta.interval(0.95, found + 0.5, rows - found + 0.5)
    ax.vlines(expected, low, high, LOWERS, linewidth=1)
    ax.plot(expected, found / rows, "o-", color=LOWERS, markersize=4)
    ax.plot(*[[0, max(expected.max(), high.max())]] * 2, **_CHANCE)
    _finish(ax, "Calibration", "Mean probability, by tenths of the rows", "Rate of positives")


def plot_input_curve(ax: Axes, curve: Mapping[str, NDArray], chosen: int) -> None:
    """Validation AUC, give or take a standard error, against the number of inputs."""
    inputs, auc, error = curve["inputs"], curve["auc"], curve["standard_error"]
    ax.fill_between(inputs, auc - error, auc + error, color=LOWERS, alpha=0.15, linewidth=0)
    ax.plot(inputs, auc, "o-", color=LOWERS, markersize=4)
    ax.axvline(chosen, color=RAISES, linestyle="--", label="this model")
    ax.legend(frameon=False, loc="lower center")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Inputs", ylabel="Validation AUC ± standard error")
    ax.spines[["top", "right"]].set_visible(False)
