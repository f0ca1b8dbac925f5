"""ROC curves on the test rows, and validation AUC against model size."""

from typing import Any

import numpy as np
from sklearn.metrics import roc_curve

from sparseauc.core.artifacts import read_metadata, read_table
from sparseauc.core.errors import InputError
from sparseauc.experiments.jobs import Job, run
from sparseauc.experiments.plots.style import log_axis, method_style, panels, save, slot_style

# The papers' figures never show these kernels at once; they borrow free combinations.
KERNEL_STYLES = {
    "auto": slot_style(9) | {"color": "#b2182b", "marker": "*", "linestyle": "-"},
    "additive": slot_style(9) | {"color": "#053061", "marker": "h", "linestyle": "-."},
    "greedy-adaptive": method_style("greedy") | {"linestyle": "-"},
    "greedy-rbf": slot_style(9) | {"color": "#c51b7d", "marker": "p", "linestyle": "--"},
    "greedy-linear": slot_style(9) | {"color": "#1b7837", "marker": "d", "linestyle": ":"},
}


def style_of(method: str) -> dict[str, Any]:
    return {"label": method, **(KERNEL_STYLES.get(method) or method_style(method))}


def draw_roc(entries: dict[str, dict[str, Any]], path: str) -> None:
    figure, ((whole, start),) = panels(1, 2, width=4.4, height=4.0)
    for order, (source, entry) in enumerate(entries.items()):
        table = read_table(source)
        positive = table["positive"].to_numpy()
        false, true, _ = roc_curve(positive, table["score"].to_numpy())
        rates = np.geomspace(1 / np.count_nonzero(~positive), 1, 400)
        style = style_of(entry["method"]) | {
            "markevery": (0.02 * order, 0.25),
            "zorder": 99 - order,
        }
        whole.plot(false, true, **style)
        start.plot(rates, np.interp(rates, false, true), **style)
    whole.plot([0, 1], [0, 1], color="0.7", linewidth=0.8)
    whole.set(title="Held-out rows", xlabel="False positive rate", ylabel="True positive rate")
    start.set(title="The same, at few false alarms", xlabel="False positive rate (log scale)")
    start.sharey(whole)
    log_axis(start)
    save(figure, [path])


def draw_sizes(entries: dict[str, dict[str, Any]], path: str) -> None:
    figure, ((whole, top),) = panels(1, 2, width=4.4, height=4.0)
    for axis in (whole, top):
        for entry in entries.values():
            curve, style = entry["curve"], style_of(entry["method"])
            if len(curve["k"]) == 1:
                style |= {"linestyle": "none", "markersize": 7}
            axis.plot(curve["k"], curve["auc"], markevery=max(1, len(curve["k"]) // 8), **style)
        axis.set_xlabel("Features, k (log scale)")
        log_axis(axis, base=2)
    peaks = [entry["validation_auc"] for entry in entries.values()]
    margin = max(0.002, 0.3 * (max(peaks) - np.median(peaks)))
    whole.set(title="Validation folds", ylabel="Mean AUC")
    top.set(
        title="The same, near the best", ylim=(np.median(peaks) - 3 * margin, max(peaks) + margin)
    )
    save(figure, [path])


def main(job: Job) -> None:
    found = {path: read_metadata(path) for path in job.input}
    fitted = [(path, entry) for path, entry in found.items() if "failure" not in entry]
    if not fitted:
        raise InputError("no method could be fitted, so there is nothing to draw.")
    entries = dict(sorted(fitted, key=lambda item: -item[1]["validation_auc"]))
    draw_roc(entries, job.output.roc)
    draw_sizes(entries, job.output.sizes)


run(main, globals())
