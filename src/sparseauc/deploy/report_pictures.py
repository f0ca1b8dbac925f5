"""The pictures of the report. Importing this module imports matplotlib."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sparseauc.deploy import measure_plots, model_plots
from sparseauc.deploy.lettering import text_width
from sparseauc.deploy.pages import picture
from sparseauc.deploy.review import Review
from sparseauc.model.measures import Ranked

MAX_SHAPES = 24
MAX_PAIRS = 6


def curve_pictures(whole: Ranked, flagged: Ranked) -> list[dict[str, str]]:
    """ROC, precision, lift, calibration and net benefit, with a dot for the `flagged` rows."""
    curves = {
        "ROC curve": measure_plots.plot_roc,
        "Precision against recall": measure_plots.plot_precision,
        "Lift": measure_plots.plot_lift,
        "Calibration": measure_plots.plot_calibration,
        "Decision curve": measure_plots.plot_decisions,
    }
    return [
        picture(title, partial(draw, rows=whole, alerts=flagged), (3.3, 2.9))
        for title, draw in curves.items()
    ]


def _caption(names: Iterable[str]) -> str:
    """The names in full, if a picture must shorten one."""
    names = list(names)
    is_cut = any(text_width(name) > model_plots.NAME_WIDTH for name in names)
    return " with ".join(names) if is_cut else ""


def report_pictures(
    review: Review, inputs: list[int], shares: NDArray
) -> dict[str, list[dict[str, str]]]:
    """The pictures of each section, given the `inputs` by importance and each one's share."""
    sample, names = review.sample, review.sample.names
    bars = partial(model_plots.plot_importance, names=list(names.values()), shares=shares, top=15)
    overview = [picture("Importance of each input", bars)]
    if review.curve is not None:
        size = review.curve["rules"][-1] if review.card else len(inputs)
        curve = partial(measure_plots.plot_size_curve, curve=review.curve, chosen=size)
        overview.append(picture(f"AUC against the number of {next(iter(review.curve))}", curve))
    order = np.argsort(sample.explanation.contributions.sum(axis=1), kind="stable")
    examples = {"The highest score": order[-1], "The median score": order[order.size // 2]}
    alerts = review.flagged().above(0.5)
    return {
        "overview": overview,
        "curves": [] if review.positive is None else curve_pictures(review.whole, alerts),
        "shapes": [
            picture(
                f"Shape of {names[j]}",
                partial(model_plots.plot_shape, rows=sample, j=j),
                caption=_caption([names[j]]),
            )
            for j in inputs[:MAX_SHAPES]
        ],
        "pairs": [
            picture(
                f"{names[a]} with {names[b]}",
                partial(model_plots.plot_pair, rows=sample, first=a, second=b),
                (4.4, 4.0),
                _caption([names[a], names[b]]),
            )
            for a, b in list(sample.pairs())[:MAX_PAIRS]
        ],
        "reasons": [
            picture(
                title, partial(model_plots.plot_reasons, rows=sample, row=row, top=8), (4.4, 3.7)
            )
            for title, row in examples.items()
        ],
    }
