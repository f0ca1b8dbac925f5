"""Pictures of how well probabilities rank and fit labelled rows."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from sparseauc.deploy.model_plots import LOWERS, PLAIN, RAISES
from sparseauc.model.measures import Ranked

_POINTS = 500
_CHANCE = {"color": PLAIN, "linewidth": 0.7, "linestyle": ":"}


def _alerts(rows: Ranked) -> tuple[NDArray, NDArray]:
    """Enough points of `Ranked.curve` to draw."""
    raised, caught = rows.curve()
    some = np.unique(np.linspace(0, 1, _POINTS) ** 2 * (raised.size - 1) // 1).astype(int)
    return raised[some], caught[some]


def _finish(ax: Axes, title: str, xlabel: str, ylabel: str, y_is_share: bool = True) -> None:
    ax.set(title=title, xlabel=xlabel, ylabel=ylabel)
    ax.spines[["top", "right"]].set_visible(False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        if axis is ax.xaxis or y_is_share:
            axis.set_major_formatter(lambda share, _: f"{round(100 * share, 8):g}%")


def _mark(ax: Axes, x: float, y: float, is_rising: bool = False) -> None:
    """A dot for the alerts, named where it lies: the dot of a legend would pass for data."""
    ax.plot(x, y, "o", color=RAISES)
    across, up = (-7 if x > 0.8 else 7), (-11 if is_rising or y > 0.9 * ax.get_ylim()[1] else 4)
    side = "right" if across < 0 else "left"
    ax.annotate("alerts", (x, y), (across, up), textcoords="offset points", color=RAISES, ha=side)


def plot_roc(ax: Axes, rows: Ranked, alerts: Ranked) -> None:
    """The ROC curve, with a dot for `alerts`."""
    (raised, caught), totals = _alerts(rows), rows.sums[:2].sum(axis=1)
    ax.plot(np.r_[0, raised - caught] / totals[0], np.r_[0, caught] / totals[1], LOWERS)
    ax.plot([0, 1], [0, 1], **_CHANCE)
    false_rate, true_rate = alerts.sums[:2].sum(axis=1) / totals
    _mark(ax, false_rate, true_rate, is_rising=True)
    _finish(ax, "ROC", "False positive rate", "True positive rate")


def plot_precision(ax: Axes, rows: Ranked, alerts: Ranked) -> None:
    """Precision against recall, with a dot for `alerts`."""
    raised, caught = _alerts(rows)
    ax.plot(caught / caught[-1], caught / raised, LOWERS, drawstyle="steps-pre")
    ax.axhline(rows.rate().value, **_CHANCE)
    if alerts.rows.any():
        _mark(ax, alerts.sums[1].sum() / caught[-1], alerts.rate().value)
    ax.set_ylim(0, 1.03)
    _finish(ax, "Precision and recall", "Recall", "Precision")


def plot_lift(ax: Axes, rows: Ranked, alerts: Ranked) -> None:
    """Precision over prevalence, against the share of rows alerted on."""
    (raised, caught), rate = _alerts(rows), rows.rate().value
    steady = raised >= min(20, raised[-1])
    ax.plot(raised[steady] / raised[-1], (caught / raised)[steady] / rate, LOWERS)
    ax.axhline(1, **_CHANCE)
    if alerts.rows.any():
        _mark(ax, alerts.rows.sum() / raised[-1], alerts.rate().value / rate)
    ax.set_ylim(bottom=0)
    _finish(ax, "Lift", "Share of rows, highest first", "Times the rate of positives", False)


def plot_calibration(ax: Axes, rows: Ranked, alerts: Ranked) -> None:
    """The rate of positives in each tenth of the probabilities, with its 95% interval."""
    expected, rate, low, high = np.array(
        [(decile.predicted(), *decile.rate()) for decile in rows.deciles()]
    ).T
    ax.vlines(expected, low, high, LOWERS, linewidth=1)
    ax.plot(expected, rate, "o-", color=LOWERS, markersize=4)
    ax.plot(*[[0, max(expected.max(), high.max())]] * 2, **_CHANCE)
    _finish(ax, "Calibration", "Mean probability, by tenths of the rows", "Rate of positives")


def plot_decisions(ax: Axes, rows: Ranked, alerts: Ranked) -> None:
    """Vickers and Elkin's decision curve: net benefit against the threshold."""
    (raised, caught), rate = rows.curve(), rows.rate().value
    risks = np.linspace(0, np.clip(max(rows.budget_cut(0.01), 2 * rate), 1e-4, 0.95), 200)
    odds, last = risks / (1 - risks), np.searchsorted(-rows.scores, -risks)
    true, false = np.r_[0, caught][last], np.r_[0, raised - caught][last]
    ax.plot(risks, (true - false * odds) / raised[-1], color=LOWERS, label="this model")
    ax.plot(risks, rate - (1 - rate) * odds, "--", color=PLAIN, linewidth=1, label="alert on all")
    ax.axhline(0, **_CHANCE)
    ax.set_ylim(-0.15 * rate, 1.05 * rate)
    ax.legend(frameon=False, loc="upper right")
    _finish(ax, "Decision curve", "Threshold of risk", "Net benefit", False)


def plot_size_curve(ax: Axes, curve: Mapping[str, NDArray], chosen: int) -> None:
    """Validation AUC, give or take a standard error, against the size in its first column."""
    size = next(iter(curve))
    inputs, auc, error = curve[size], curve["auc"], curve["standard_error"]
    ax.fill_between(inputs, auc - error, auc + error, color=LOWERS, alpha=0.15, linewidth=0)
    ax.plot(inputs, auc, "o-", color=LOWERS, markersize=4)
    ax.axvline(chosen, color=RAISES, linestyle="--")
    ax.text(
        chosen, 1.02, "this model", transform=ax.get_xaxis_transform(), color=RAISES, ha="center"
    )
    ax.set_title(" ")  # room for that label
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.set(xlabel=size.capitalize(), ylabel="Validation AUC ± standard error")
    ax.spines[["top", "right"]].set_visible(False)
