"""Pages of HTML that hold their pictures, and no script or link."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from sparseauc import __version__
from sparseauc.core.arrays import Frame

_LONGEST_WORD = 13  # characters; a cell with a longer one is text, and may break anywhere


def picture(title: str, draw: Callable[[Any], object], size: tuple = (4.4, 2.9)) -> dict[str, str]:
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
        figure, svg = Figure(size, layout="constrained"), io.BytesIO()
        draw(figure.add_subplot())
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return {"title": title, "data": base64.b64encode(svg.getvalue()).decode()}


def rendered(template: str, **values: Any) -> str:
    """The page of one of the templates beside this file. Every value is escaped."""
    loader = PackageLoader("sparseauc.deploy")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.tests["unbroken"] = lambda word: len(word) > _LONGEST_WORD
    return pages.get_template(f"{template}.html").render(version=__version__, **values)


def stability_rows(frame: Frame) -> list[dict[str, str]]:
    """A table of what `Monitor.frame` gave."""
    return [
        {
            "Input": str(name),
            "PSI": f"{row.psi:.3f}",
            "Mean log-odds": "" if np.isnan(row.log_odds_shift) else f"{row.log_odds_shift:+.3f}",
            "Finding": row.finding,
        }
        for name, row in frame.iterrows()
    ]
