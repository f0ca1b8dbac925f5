"""Pictures of what a model does with some rows. Each function draws on the given axes."""

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import NDArray

from sparseauc.core.arrays import sigmoid
from sparseauc.deploy.explained import Explained
from sparseauc.deploy.lettering import short_labels, text_width
from sparseauc.model.formula import columns_of, evaluate
from sparseauc.model.measures import Z_95
from sparseauc.model.tables import Axis, Lookup
from sparseauc.model.wording import bin_labels, number_text

RAISES, LOWERS, PLAIN, FAINT = "#d55e00", "#0072b2", "#333333", "#d9d9d9"
_LEVELS = 12  # shown, the most frequent first
_DOTS = 300
_SHADES = 21  # of a colour bar; from 50 on, matplotlib starts a second renderer for a bitmap
_LINE_SHARE = 0.055  # of the height of all the bars, between the two lines of its label
NAME_WIDTH = 26  # letters
_SHARE = "Log-odds added"


def _literals(texts: list[str], width: float) -> list[str]:
    """Short enough for an axis, told apart, and never read as mathematics."""
    return [label.replace("$", r"\$") for label in short_labels(texts, width)]


def _name(rows: Explained, j: int, width: float = NAME_WIDTH) -> str:
    """The name of column j, told apart from those of the other inputs that begin as it does."""
    name = rows.names[j]
    alike = [other for other in rows.names.values() if other[:4] == name[:4]][:200]
    alike = alike if name in alike else [*alike, name]
    return _literals(alike, width)[alike.index(name)]


def _label(ax: Axes, **labels: str) -> Axes:
    ax.set(**labels)
    ax.spines[["top", "right"]].set_visible(False)
    # The escapes of `_literals` need the parser, whatever the user's settings.
    for text in (ax.xaxis.label, ax.yaxis.label, ax.title):
        text.set_parse_math(True)
    return ax


def _tick_text(value: float, _position: int) -> str:
    return number_text(value, 10).replace("-", "−") if abs(value) > 1e-14 else "0"


def _bars(ax: Axes, labels: list[str], lengths: NDArray, colour: str | None = None) -> None:
    colours = colour or np.where(lengths > 0, RAISES, LOWERS)
    ax.barh(np.arange(len(labels)), lengths, 0.7, color=colours)
    # Each line is a tick of its own: a browser aligns only single lines by their true width.
    spacing = min(_LINE_SHARE * len(labels), 0.48)
    ticks = {
        at + spacing * (number - label.count("\n") / 2): line
        for at, label in enumerate(labels)
        for number, line in enumerate(label.split("\n"))
    }
    ax.set_yticks(list(ticks), list(ticks.values()), parse_math=True)
    ax.set_ylim(max(len(labels), 1) - 0.5, -0.5)
    ax.axvline(0, color=PLAIN, linewidth=0.8)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(_tick_text)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def plot_importance(ax: Axes, names: list[str], shares: NDArray, top: int) -> Axes:
    """Bars for the `top` columns that have a share."""
    order = np.argsort(-shares, kind="stable")[: min(top, np.count_nonzero(shares))]
    _bars(ax, _literals([names[j] for j in order], NAME_WIDTH), shares[order], LOWERS)
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    return _label(ax, xlabel="Share of the variation in log-odds")


def plot_reasons(ax: Axes, rows: Explained, row: int, top: int) -> Axes:
    """Bars for what the `top` inputs add to one row's log-odds."""
    baseline, columns, contributions = rows.explanation
    shares = contributions[row]
    order = np.argsort(-np.abs(shares), kind="stable")
    shown, others = order[:top][np.argsort(-shares[order[:top]], kind="stable")], order[top:]
    labels = []
    for j in columns[shown].tolist():
        name, (value,) = (
            _name(rows, j),
            _literals([rows.text(j, rows.values[j][row])], NAME_WIDTH - 2),
        )
        space = " " if text_width(name + value) < NAME_WIDTH - 2 else "\n"
        labels.append(f"{name}{space}= {value}")
    lengths = shares[shown]
    if others.size:
        labels, lengths = [*labels, f"{others.size} more"], np.r_[lengths, shares[others].sum()]
    _bars(ax, labels, lengths)
    before, after = sigmoid(baseline + np.r_[0, shares.sum()])
    return _label(ax, xlabel=_SHARE, title=f"Probability {after:.1%}\nBaseline {before:.1%}")


def _own_terms(rows: Explained, j: int, x: NDArray) -> NDArray | None:
    """What column j adds by itself at the values `x`, if the model is a sum of terms."""
    if rows.formula is None or rows.formula.signals:
        return None
    terms = [evaluate(term, {j: x}) for term in rows.formula.terms if columns_of(term) == (j,)]
    return np.sum(terms, axis=0) if terms else None


def _reach(table: Lookup | None, x: NDArray) -> NDArray | None:
    """Half the width of a table's 95% band at the values `x`, if that is known."""
    if table is None or table.stats is None or np.isnan(table.stats[:, 2]).any():
        return None
    return Z_95 * table.stats[table.axes[0].bins(x), 2]


def _draw_codes(ax: Axes, rows: Explained, j: int, low: float, high: float) -> float:
    """Draw the special values to the right of the numbers, and return the new right end."""
    table = rows.table(j)
    if table is None or not (codes := table.axes[0].specials).size:
        return high
    ax.xaxis.labelpad = 12  # below their two lines
    step, bins = (high - low) / max(7, codes.size), table.axes[0].bins(rows.values[j])
    places = high + step * (np.arange(codes.size) + 0.7)
    ax.axvline(high, color=PLAIN, linewidth=0.5, linestyle=":")
    ax.errorbar(
        places, table.at({j: codes}), _reach(table, codes), fmt="D", color=RAISES, ms=4, lw=1
    )
    for place, code, code_bin in zip(places, codes, table.axes[0].bins(codes), strict=True):
        label = f"{code:.7g}\n{np.mean(bins == code_bin):.0%}"
        ax.text(
            place,
            -0.03,
            label,
            transform=ax.get_xaxis_transform(),
            ha="center",
            va="top",
            color=RAISES,
            size=8,
        )
    return float(places[-1] + step / 2)


def _frequent(x: NDArray, most: int) -> tuple[NDArray, NDArray]:
    """The most frequent values, NaN among them, and the rows that hold each."""
    values, counts = np.unique(x, return_counts=True)
    values = values[np.argsort(-counts, kind="stable")[:most]]
    return values, (x == values[:, None]) | (np.isnan(x) & np.isnan(values[:, None]))


def plot_shape(ax: Axes, rows: Explained, j: int) -> Axes:
    """What column j adds to the log-odds, against its value and over its distribution."""
    x, shares = rows.values[j], rows.shares(j)
    if rows.schema.kind(j) not in ("category", "boolean") and rows.is_ordinary(j).any():
        return _number_shape(ax, rows, j)
    levels, members = _frequent(x, _LEVELS)
    heights = _own_terms(rows, j, levels)
    heights = members @ shares / members.sum(axis=1) if heights is None else heights
    order = np.argsort(-heights, kind="stable")
    texts = _literals([rows.text(j, level) for level in levels], 20)
    labels = [f"{texts[at]} ({members[at].mean():.0%})" for at in order]
    _bars(ax, labels, heights[order])
    if (
        _own_terms(rows, j, levels) is not None
        and (reach := _reach(rows.table(j), levels)) is not None
    ):
        ax.errorbar(
            heights[order], np.arange(order.size), None, reach[order], "none", ecolor=PLAIN, lw=0.8
        )
    hidden = np.unique(x).size - levels.size
    omitted = f"\n({hidden:,} rarer levels not shown)" if hidden else ""
    return _label(ax, xlabel=_SHARE + omitted, title=_name(rows, j))


def _number_shape(ax: Axes, rows: Explained, j: int) -> Axes:
    is_missing, is_ordinary, table = np.isnan(rows.values[j]), rows.is_ordinary(j), rows.table(j)
    x, shares = rows.values[j][is_ordinary], rows.shares(j)[is_ordinary]
    low, high = np.quantile(x, [0.005, 0.995], method="nearest")
    low, high = (low, high) if low < high else (x.min() - 0.5, x.max() + 0.5)
    is_count = high - low <= 100 and not np.any(x % 1)
    low, high = (low - 0.5, high + 0.5) if is_count else (low, high)
    inside = (x >= low) & (x <= high)

    counts, edges = np.histogram(x, round(high - low) if is_count else 40, (low, high))
    ax.stairs(
        0.25 * counts / max(counts.max(), 1),
        edges,
        fill=True,
        color=FAINT,
        transform=ax.get_xaxis_transform(),
    )
    grid = np.linspace(low, high, 800)
    grid = grid[table.axes[0].bins(grid) <= table.axes[0].cuts.size] if table else grid
    effects = _own_terms(rows, j, np.append(grid, np.nan))
    if effects is None or not np.allclose(_own_terms(rows, j, x), shares):  # type: ignore[arg-type]
        dots = np.flatnonzero(inside)[:: 1 + inside.sum() // _DOTS]
        ax.plot(x[dots], shares[dots], ".", color=LOWERS, alpha=0.3, markersize=4, mew=0)
    if effects is None:
        cuts = np.unique(np.quantile(x[inside], np.linspace(0, 1, 21), method="nearest"))
        bins = np.unique(np.searchsorted(cuts, x[inside]), return_inverse=True)[1]
        means = [np.bincount(bins, part[inside]) / np.bincount(bins) for part in (x, shares)]
        ax.plot(*means, color=LOWERS, linewidth=2)
    else:
        ax.plot(grid, effects[:-1], color=LOWERS, linewidth=2)
    if effects is not None and (reach := _reach(table, grid)) is not None:
        ax.fill_between(
            grid, effects[:-1] - reach, effects[:-1] + reach, color=LOWERS, alpha=0.15, lw=0
        )
    right = _draw_codes(ax, rows, j, low, high)
    if is_missing.any():
        level = rows.shares(j)[is_missing].mean() if effects is None else effects[-1]
        ax.axhline(
            level, color=RAISES, linestyle="--", label=f"missing ({is_missing.mean():.1%} of rows)"
        )
        ax.update_datalim([(low, level)])
        ax.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 0.98), borderpad=0)
    ax.axhline(0, color=PLAIN, linewidth=0.5)
    ax.autoscale_view()
    bottom, top = ax.get_ylim()
    ax.set(xlim=(low, right), ylim=(bottom - 0.3 * (top - bottom), top))
    if rows.schema.kind(j) == "date":  # matplotlib, too, counts days since 1970
        ax.xaxis.set_major_locator(locator := dates.AutoDateLocator(maxticks=6, minticks=2))
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    else:
        longest = max(len(number_text(value)) for value in (low, high, (high - low) / 5))
        room = (high - low) / (right - low) * 44 / (longest + 2)
        ticks = MaxNLocator(int(np.clip(room, 2, 5)), steps=[1, 2, 2.5, 5, 10], integer=is_count)
        ax.xaxis.set_major_locator(ticks)
        ax.xaxis.set_major_formatter(_tick_text)
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(_tick_text)
    if right > high:
        last = high - (high - low) / 25  # clear of the first special value's label
        ax.set_xticks([tick for tick in ax.get_xticks() if low <= tick <= last])
    unit = " (days)" if rows.schema.kind(j) == "duration" else ""
    return _label(ax, xlabel=_name(rows, j) + unit, ylabel=_SHARE)


def _groups(rows: Explained, j: int, axis: Axis | None) -> tuple[list[str], NDArray]:
    """Names for groups of column j's values, and the rows that each holds."""
    x = rows.values[j]
    if rows.schema.kind(j) in ("category", "boolean") or np.isnan(x).all():
        levels, members = _frequent(x, _LEVELS)
        return _literals([rows.text(j, level) for level in levels], 14), members
    if axis is None or axis.cuts.size > 2 * _LEVELS:
        eighths = np.unique(np.nanquantile(x, np.arange(1, 8) / 8, method="lower"))
        axis = Axis(j, False, eighths[eighths < np.nanmax(x)])
    if not np.any(x[np.isfinite(x)] % 1):  # whole numbers fall on the same side of a whole cut
        axis = axis._replace(cuts=np.unique(np.floor(axis.cuts)))
    labels, bins = bin_labels(rows.schema, axis), axis.bins(x)
    return _literals([labels[at] for at in np.unique(bins)], 20), bins == np.unique(bins)[:, None]


def plot_pair(ax: Axes, rows: Explained, first: int, second: int) -> Axes:
    """The pair's own table if the model has one, and else the mean sum of the two shares."""
    tables = rows.pairs()
    table = tables.get((first, second)) or tables.get((second, first))
    axes = {axis.column: axis for axis in table.axes} if table else {}
    shares = evaluate(table, rows.values) if table else rows.shares(first) + rows.shares(second)
    (across, columns), (up, lines) = (_groups(rows, j, axes.get(j)) for j in (first, second))
    counts = lines.astype(float) @ columns.T
    means = np.ma.masked_array((lines * shares) @ columns.T / np.maximum(counts, 1), counts == 0)
    reach = float(np.abs(means.filled(0)).max()) or 1.0
    mesh = ax.pcolormesh(means, cmap="RdBu_r", vmin=-reach, vmax=reach)
    ax.set_facecolor(FAINT)  # of the cells without rows
    ax.set_xticks(np.arange(len(across)) + 0.5, across, rotation=90, parse_math=True)
    ax.set_yticks(np.arange(len(up)) + 0.5, up, parse_math=True)
    ax.tick_params(length=0, labelsize="x-small" if max(means.shape) > 16 else "medium")
    ax.figure.colorbar(
        mesh,
        ax=ax,
        label=f"{_SHARE} by {'the pair' if table else 'both'}",
        boundaries=np.linspace(-reach, reach, _SHADES + 1),
        ticks=MaxNLocator(4, steps=[1, 2, 5, 10]),
        format=FuncFormatter(_tick_text),
    )
    return _label(ax, xlabel=_name(rows, first), ylabel=_name(rows, second))
