"""One colour, marker and dash pattern per method, so that figures agree and survive grey print."""

import zlib
from collections.abc import Iterable
from typing import Any

import matplotlib.pyplot as plt
import seaborn as sns
from matplotlib.axes import Axes

from sparseauc.core.artifacts import atomic_path

_COLOURS = [
    "#000000",
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#7f7f7f",
    "#6a3d9a",
    "#8c510a",
]
# Journals refuse the Type 3 fonts that Matplotlib embeds by default.
_SETTINGS = {"text.parse_math": False, "pdf.fonttype": 42, "ps.fonttype": 42}
_MARKERS = "osD^vPX<>*"
_DASHES = ["-", "--", "-.", ":"]
# Methods that meet in a figure have different slots.
_SLOTS = {
    name: slot
    for slot, names in enumerate(
        [
            ["CSHT", "AdaOAM", "VRSPAM-L2"],
            ["SHT-AUC", "OPAUC", "ASC-PG", "SVM-perf"],
            ["SPAM-L1", "VRSPAM-NET", "OAMseq", "VRSC-PG", "CAPO"],
            ["SPAM-L2", "OAMgra", "C-SAGA", "batch Uni-Log"],
            ["SOLAM", "online Uni-Log", "batch Uni-Squ"],
            ["SPAM-NET", "FTRL-AUC", "online Uni-Exp"],
            ["FSAUC", "HT-SVRG"],
            ["StoIHT", "logistic"],
            ["HSG-HT", "SAdaOAM", "LightGBM"],
            ["greedy", "adaptive"],
        ]
    )
    for name in names
}


def slot_style(slot: int) -> dict[str, Any]:
    """Matplotlib's line keywords for the `slot`-th series."""
    return {
        "color": _COLOURS[slot % 10],
        "marker": _MARKERS[slot % 10],
        "linestyle": _DASHES[slot % 4],
    }


def method_style(method: str) -> dict[str, Any]:
    """Matplotlib's line keywords for a method."""
    if method in _SLOTS:
        return slot_style(_SLOTS[method])
    # Any other method differs from all of those in its marker, and from the first four in colour.
    number = zlib.crc32(method.encode())
    return slot_style(4 + number % 6) | {"marker": "phHd"[number // 6 % 4]}


def outstanding_style(method: str) -> dict[str, Any]:
    """For a user's own method: thick, on top, and in a colour and marker that no other has."""
    number = zlib.crc32(method.encode())
    colour = ["#e4002b", "#ff00c8", "#3d00ff"][number % 3]
    marker = {"marker": "phHd"[number // 3 % 4], "markerfacecolor": colour, "markersize": 7}
    return {"color": colour, "linestyle": "-", "linewidth": 2.8, "zorder": 5, **marker}


def panels(rows: int, columns: int, width: float = 3.6, height: float = 2.9) -> tuple[Any, Any]:
    """A figure and its 2-D array of axes. Text is never read as mathematics."""
    sns.set_theme("paper", "whitegrid", font_scale=1.1, rc=_SETTINGS)
    return plt.subplots(
        rows,
        columns,
        figsize=(max(5.5, width * columns), height * rows + 0.5),
        squeeze=False,
        layout="constrained",
    )


def _tick_label(value: float, base: int) -> str:
    if base == 2 and value < 1:
        return f"1/{1 / value:g}"
    return f"{value:,g}" if 1e-3 <= value < 1e3 else f"{value:.0e}".replace("e+0", "e")


def log_axis(axis: Axes, which: str = "x", base: int = 10) -> None:
    """A logarithmic scale with plain tick labels."""
    getattr(axis, f"set_{which}scale")("log", base=base)
    ticks = getattr(axis, f"{which}axis")
    ticks.set_major_formatter(lambda value, _: _tick_label(value, base))
    ticks.get_major_locator().set_params(numticks=5 if base == 2 else 8)
    low, high = ticks.get_view_interval()
    if base == 10 and axis.has_data() and high < 30 * low:  # or one tick might stand alone
        ticks.get_major_locator().set_params(subs=(1, 2, 5))
    ticks.set_minor_formatter(plt.NullFormatter())


def save(figure: Any, paths: Iterable[str]) -> None:
    """Give the figure one legend for all its panels and write it atomically."""
    entries: dict[str, Any] = {}
    for axis in figure.axes:
        handles, labels = axis.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if axis.get_legend():
            axis.get_legend().remove()
    if entries:
        columns = min(len(entries), int(figure.get_figwidth() / 1.6))
        figure.legend(
            entries.values(),
            entries,
            loc="outside lower center",
            ncols=columns,
            frameon=False,
            handlelength=3,
        )
    for path in paths:
        with atomic_path(path) as partial:
            figure.savefig(partial, dpi=130)
    plt.close(figure)
