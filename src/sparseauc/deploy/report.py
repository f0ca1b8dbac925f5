"""One page on a model, for a reviewer. It holds its pictures, and no script or link."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files

import matplotlib.style
import numpy as np
from jinja2 import StrictUndefined, Template
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score

from sparseauc import __version__
from sparseauc.core.intervals import auc_text
from sparseauc.deploy import measure_plots, model_plots
from sparseauc.deploy.model_plots import Explained

MAX_INPUTS = 100  # listed
MAX_SHAPES = 24
MAX_PAIRS = 6
_BUDGETS = (0.01, 0.02, 0.05, 0.1, 0.2)
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "sparseauc", "font.size": 9, "axes.titlesize": 10}


@dataclass(frozen=True)
class Review:
    """What a page shows.

    Attributes
    ----------
    facts : mapping
        Lines about the model, by their headings.
    probabilities : ndarray of shape (n_rows,)
    threshold : float
    positive : ndarray of bool, optional
        Without labels, the page has no measures.
    sample : Explained
        Some of the rows, or all.
    groups : ndarray, optional
        Rows of a group count together in the AUC's interval.
    input_curve : mapping, optional
    notes : sequence of str
    """

    facts: Mapping[str, str]
    probabilities: NDArray[np.float64]
    threshold: float
    positive: NDArray[np.bool_] | None
    sample: Explained
    groups: NDArray | None = None
    input_curve: Mapping[str, NDArray] | None = None
    notes: Sequence[str] = field(default_factory=list)


def _picture(
    title: str, draw: Callable[[Axes], object], size: tuple = (4.4, 2.9)
) -> dict[str, str]:
    """As SVG with live text, so that the browser finds a font for any script."""
    figure, svg = Figure(size, layout="constrained"), io.BytesIO()
    draw(figure.add_subplot())
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return {"title": title, "data": base64.b64encode(svg.getvalue()).decode()}


def _input_row(sample: Explained, j: int, share: float) -> dict[str, str]:
    x, kind = sample.values[j], sample.schema.kind(j)
    if kind == "category":
        span = f"{len(sample.schema.levels[str(j)]):,} levels"
    else:
        span = " to ".join(sample.text(j, end.reduce(x)) for end in (np.fmin, np.fmax))
    gaps = f"{np.isnan(x).mean():.1%}"
    if kind == "category":
        gaps = f"{np.mean(~(x >= 0)):.1%}"
    return {
        "name": sample.names[j],
        "kind": kind,
        "span": span,
        "gaps": gaps,
        "share": f"{share:.1%}",
    }


def _alert_row(name: str, cut: float, review: Review) -> dict[str, str]:
    alerts, positive = review.probabilities > cut, review.positive
    row = {"Rule": name, "Probability above": f"{cut:.3g}"}
    row["Alerts"] = f"{alerts.sum():,} ({alerts.mean():.1%})"
    if positive is not None:
        precision = positive[alerts].mean() if alerts.any() else None
        row["Precision"] = "" if precision is None else f"{precision:.1%}"
        row["Recall"] = f"{alerts[positive].mean():.1%}"
        row["Lift"] = "" if precision is None else f"{precision / positive.mean():.1f}"
    return row


def _measures(review: Review) -> dict[str, str]:
    probabilities, positive = review.probabilities, review.positive
    measures = {
        "Rows": f"{probabilities.size:,}",
        "Mean probability": f"{probabilities.mean():.1%}",
    }
    if positive is None:
        return measures
    return measures | {
        "Positives": f"{positive.sum():,} ({positive.mean():.1%})",
        "AUC": auc_text(positive, probabilities, review.groups),
        "Average precision": f"{average_precision_score(positive, probabilities):.3f}",
        "Brier score": f"{np.mean((probabilities - positive) ** 2):.4f}",
    }


def _pictures(review: Review, inputs: list[int], shares: NDArray) -> dict[str, list]:
    sample, names = review.sample, review.sample.names
    bars = partial(model_plots.plot_importance, names=list(names.values()), shares=shares, top=15)
    overview = [_picture("Importance of each input", bars)]
    if review.input_curve is not None:
        curve = partial(
            measure_plots.plot_input_curve, curve=review.input_curve, chosen=len(inputs)
        )
        overview.append(_picture("AUC against the number of inputs", curve))
    curves = {
        "ROC curve": measure_plots.plot_roc,
        "Precision against recall": measure_plots.plot_precision,
        "Lift": measure_plots.plot_lift,
        "Calibration": measure_plots.plot_calibration,
    }
    alerts = review.probabilities > review.threshold
    order = np.argsort(sample.explanation.contributions.sum(axis=1), kind="stable")
    examples = {"The highest score": order[-1], "The median score": order[order.size // 2]}
    return {
        "overview": overview,
        "curves": [
            _picture(
                title,
                partial(
                    draw,
                    positive=review.positive,
                    probabilities=review.probabilities,
                    alerts=alerts,
                ),
                (3.3, 2.9),
            )
            for title, draw in curves.items()
            if review.positive is not None
        ],
        "shapes": [
            _picture(f"Shape of {names[j]}", partial(model_plots.plot_shape, rows=sample, j=j))
            for j in inputs[:MAX_SHAPES]
        ],
        "pairs": [
            _picture(
                f"{names[a]} with {names[b]}",
                partial(model_plots.plot_pair, rows=sample, first=a, second=b),
                (4.4, 3.8),
            )
            for a, b in list(sample.pairs())[:MAX_PAIRS]
        ],
        "reasons": [
            _picture(title, partial(model_plots.plot_reasons, rows=sample, row=row, top=8))
            for title, row in examples.items()
        ],
    }


def page(review: Review) -> str:
    """The page's HTML."""
    sample = review.sample
    shares = sample.explanation.importances()
    shares /= shares.sum() or 1
    order = np.argsort(-shares, kind="stable")
    inputs = sample.explanation.columns[order].tolist()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        pictures = _pictures(review, inputs, shares)
    ordered = np.sort(review.probabilities)
    cuts = {"The model's threshold": review.threshold}
    cuts |= {f"Top {budget:.0%}": ordered[-1 - int(budget * ordered.size)] for budget in _BUDGETS}
    source = files(__package__).joinpath("report.html").read_text("utf-8")
    return Template(source, autoescape=True, undefined=StrictUndefined, trim_blocks=True).render(
        review=review,
        measures=_measures(review),
        alerts=[_alert_row(name, cut, review) for name, cut in cuts.items()],
        inputs=[
            _input_row(sample, j, s)
            for j, s in zip(inputs[:MAX_INPUTS], shares[order], strict=False)
        ],
        n_inputs=len(inputs),
        n_pairs=len(sample.pairs()),
        n_sampled=len(sample.explanation.contributions),
        is_sum=sample.formula is not None and not sample.formula.signals,
        version=__version__,
        **pictures,
    )
