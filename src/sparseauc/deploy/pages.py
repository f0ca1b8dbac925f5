"""Pages of HTML that hold their pictures, and no script or link."""

import base64
import io
import re
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from sparseauc import __version__
from sparseauc.deploy.lettering import text_width

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LETTER, _LINE = 5.5, 12  # points, across and down
_LONGEST_WORD = 18  # letters; a cell with a longer one is text, and may break anywhere


def _set_margins(ax: "Axes") -> None:
    """Leave room for the labels, by their letters alone.

    matplotlib's own layout draws each picture three times, and measures text in a font that lacks
    most scripts and that the browser may not use.
    """
    figure = ax.figure
    width, height = figure.get_size_inches() * 72
    lefts = [text_width(label.get_text()) for label in ax.get_yticklabels()]
    left = 10 + _LETTER * max(lefts, default=0) + (_LINE if ax.get_ylabel() else 0)
    below = _LINE * (1 + ax.get_xlabel().count("\n"))
    bottom = below + _LINE + 4 + ax.xaxis.labelpad
    if ax.xaxis.get_major_ticks(1)[0].label1.get_rotation():
        longest = max(text_width(label.get_text()) for label in ax.get_xticklabels())
        bottom += _LETTER * longest - _LINE / 2
    lines = len(ax.get_title().splitlines()) or int(ax.get_legend() is not None)
    top = 8 + (_LINE + 1) * lines
    right = 16 if len(figure.axes) == 1 else 34  # a colour bar has labels of its own
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height)
    middle, across, up = ax.get_position(), _LINE / width, below / height
    ax.xaxis.set_label_coords((middle.x0 + middle.x1) / 2, up, figure.transFigure)
    ax.yaxis.set_label_coords(across, (middle.y0 + middle.y1) / 2, figure.transFigure)
    ax.set_title(ax.get_title(), y=1.0)


def picture(
    title: str,
    draw: Callable[["Axes"], object],
    size: tuple[float, float] = (4.4, 2.9),
    caption: str = "",
) -> dict[str, str]:
    """As SVG with live text, so that the browser finds a font for any script."""
    import matplotlib.style
    from matplotlib.figure import Figure

    style = {
        "svg.fonttype": "none",
        "svg.hashsalt": "sparseauc",
        "font.size": 9,
        "axes.titlesize": 10,
    }
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure, svg = Figure(size), io.BytesIO()
        draw(ax := figure.add_subplot())
        _set_margins(ax)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return {"title": title, "caption": caption, "data": base64.b64encode(svg.getvalue()).decode()}


def _has_long_word(cell: object) -> bool:
    return any(text_width(word) > _LONGEST_WORD for word in str(cell).split())


def _two_lines(cell: object) -> tuple[object, str]:
    """A number, and the interval or share in brackets that follows it, if there is one."""
    parts = re.fullmatch(r"([-+]?[\d.,]+%?) (\(.+\))", str(cell))
    return (parts[1], parts[2]) if parts else (cell, "")


def rendered(template: str, **values: Any) -> str:
    """The page of one of the templates beside this file. Every value is escaped."""
    loader = PackageLoader("sparseauc.deploy")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.tests["unbroken"], pages.filters["two_lines"] = _has_long_word, _two_lines
    return pages.get_template(f"{template}.html").render(version=__version__, **values)
