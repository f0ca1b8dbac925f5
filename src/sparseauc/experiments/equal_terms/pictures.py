"""The pictures of one track of the leaderboard. Methods are numbered as in its table."""

from functools import partial
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame
from sparseauc.deploy.pages import picture
from sparseauc.experiments.plots.style import log_axis
from sparseauc.solvers.registry import BUILT_IN

_RIVAL, _CONTROL, _OWN, _REFERENCE = "#0072b2", "#000000", "#d55e00", "#7f7f7f"
_LABEL = np.array([0.05, 0.042])  # the room that a number takes, in shares of the axes
_SIZE = (4.6, 4.0)


def _colours(table: Frame) -> list[str]:
    colours = []
    for row in table.itertuples():
        if row.method == row.control:
            colours.append(_CONTROL)
        else:
            colours.append(_RIVAL if row.method in BUILT_IN else _OWN)
    return colours


def _draw_leads(ranked: Frame, axis: Axes) -> None:
    places, colours = np.arange(len(ranked)), _colours(ranked)
    axis.axvline(0, color=_CONTROL, linewidth=0.8)
    axis.hlines(places, ranked["lead_low"], ranked["lead_high"], colours)
    axis.scatter(ranked["lead"].fillna(0), places, 16, colours, zorder=3)
    names = [f"{place + 1}. {method}" for place, method in enumerate(ranked["method"])]
    axis.set_yticks(places, names, parse_math=False)
    axis.set(xlabel="lead in AUC", ylim=(len(ranked) - 0.5, -0.5))
    axis.locator_params("x", nbins=5)


def _free_place(point: NDArray, taken: list[NDArray]) -> NDArray:
    """The nearest place to `point`, inside the axes, where a number covers nothing."""
    places = point + _LABEL * np.array(list(product(range(-6, 7), repeat=2))) * [0.9, 1]
    places = places[((places > _LABEL / 2) & (places < 1 - _LABEL / 2)).all(axis=1)]
    distances = np.abs(places[:, None] - np.array(taken)) / _LABEL
    is_crowded = (distances < [0.89, 0.9]).all(axis=2).any(axis=1)
    return places[np.argmin(np.linalg.norm(places - point, axis=1) + is_crowded)]


def _draw_costs(table: Frame, column: str, label: str, axis: Axes) -> None:
    ranked = table[table["role"] == "ranked"].reset_index()
    shown = ranked[ranked[column] > 0]
    axis.scatter(shown[column], shown["auc"], 16, _colours(shown), zorder=3)
    references = table[table["role"] == "reference"]
    for row, dashes in zip(references.to_dict("records"), ["--", ":", "-."] * 9, strict=False):
        axis.axhline(row["auc"], color=_REFERENCE, linestyle=dashes, label=row["method"])
        axis.scatter([row[column]], [row["auc"]], 20, _REFERENCE, marker="s")
    if len(references):
        axis.legend(loc="lower left", bbox_to_anchor=(0, 0.99), ncols=3, frameon=False)
    axis.margins(0.1)
    log_axis(axis)
    axis.set(xlabel=label, ylabel="mean test AUC", xlim=axis.get_xlim(), ylim=axis.get_ylim())
    to_axes = axis.transScale + axis.transLimits
    points = to_axes.transform(shown[[column, "auc"]].to_numpy(float))
    taken = list(points)
    for number, point in zip(shown.index + 1, points, strict=True):
        taken.append(place := _free_place(point, taken))
        line = {"arrowstyle": "-", "linewidth": 0.4, "shrinkA": 0, "color": _REFERENCE}
        box = {"pad": 0, "linewidth": 0, "facecolor": "none"}
        text = {"ha": "center", "va": "center", "fontsize": 8, "bbox": box}
        axis.annotate(str(number), point, place, "axes fraction", arrowprops=line, **text)


def track_pictures(table: Frame) -> list[dict[str, str]]:
    """The leads over the control, and AUC against time and against size.

    Where some runs are recorded, only their times are drawn.
    """
    ranked = table[table["role"] == "ranked"]
    leads = f"Lead over {table['control'].iloc[0]}, with its 95% interval"
    pictures = [picture(leads, partial(_draw_leads, ranked), _SIZE, leads)]
    column, title = "cpu_seconds", "AUC against time on this machine"
    if table["recorded_cpu_seconds"].notna().any():
        column, title = "recorded_cpu_seconds", "AUC against recorded time"
        if table["cpu_seconds"].notna().any():
            title += ", without the methods timed here"
    costs = [
        (column, "median CPU seconds to tune and fit", title),
        ("weights", "mean weights used (LightGBM: splits)", "AUC against size"),
    ]
    for column, label, title in costs:
        if (ranked[column] > 0).any():
            pictures.append(
                picture(title, partial(_draw_costs, table, column, label), _SIZE, title)
            )
    return pictures
