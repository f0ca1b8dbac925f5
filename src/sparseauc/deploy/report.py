"""One page on a model, for a reviewer."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import dense
from sparseauc.deploy import measure_plots, model_plots
from sparseauc.deploy.findings import at_most, auc_finding, calibration_finding, findings
from sparseauc.deploy.monitoring import Monitor
from sparseauc.deploy.pages import picture, rendered, stability_rows
from sparseauc.deploy.review import Review
from sparseauc.deploy.segments import segments
from sparseauc.model.measures import Ranked, probability_text
from sparseauc.model.tables import Lookup
from sparseauc.model.wording import table_frame

MAX_INPUTS = 100  # listed
MAX_SHAPES = 24
MAX_PAIRS = 6
MAX_TABLES, MAX_LEVELS = 12, 20
_BUDGETS = (0.01, 0.02, 0.05, 0.1, 0.2)


def _count(weight: float) -> str:
    return f"{weight:,.0f}"


def _fit_row(rows: Ranked, is_labelled: bool = True) -> dict[str, str]:
    row = {"Rows": _count(rows.rows.sum()), "Predicted": f"{rows.predicted():.1%}"}
    if is_labelled:
        row |= {"Positives": _count(rows.sums[1].sum()), "Observed": rows.rate().text(".1%")}
    return row


def _alert_row(name: str, rows: Ranked, cut: float, shown: float, review: Review) -> dict[str, str]:
    alerts = rows.above(cut)
    raised = alerts.rows.sum()
    row = {"Rule": name, "Probability above": probability_text(shown)}
    row["Alerts"] = f"{_count(raised)} ({raised / rows.rows.sum():.1%})"
    if review.positive is not None:
        row["Precision"] = alerts.rate().text(".1%") if raised else ""
        row["Recall"] = rows.recall(cut).text(".1%")
        row["Lift"] = f"{alerts.rate().value / rows.rate().value:.1f}" if raised else ""
        if review.value is not None:
            row["Value caught"] = f"{alerts.sums[4].sum() / (rows.sums[4].sum() or np.nan):.1%}"
    return row


def _alerts(review: Review) -> list[dict[str, str]]:
    flagged = review.ranked(scores=review.alerts.astype(float))
    rows = [_alert_row("The model's threshold", flagged, 0.5, review.threshold, review)]
    for budget in _BUDGETS:
        cut = review.whole.budget_cut(budget)
        rows.append(_alert_row(f"Top {budget:.0%}", review.whole, cut, cut, review))
    if review.value is not None and review.positive is not None:
        by_value = review.ranked(scores=review.probabilities * np.nan_to_num(review.value))
        for row, budget in zip(rows, (0, *_BUDGETS), strict=True):
            row["If ranked by expected value"] = f"{by_value.caught(budget, 4):.1%}" * bool(budget)
    return rows


def _measures(review: Review) -> dict[str, str]:
    whole = review.whole
    measures = {"Rows": f"{review.probabilities.size:,}"}
    if review.weights is not None:
        measures["Their weight"] = _count(whole.rows.sum())
    measures["Mean probability"] = f"{whole.predicted():.1%}"
    if review.positive is None:
        return measures
    return measures | {
        "Positives": f"{_count(whole.sums[1].sum())} ({whole.rate().value:.1%})",
        "AUC": whole.auc(review.auc).text(words="95% interval "),
        "KS": f"{whole.ks():.3f}",
        "Average precision": f"{whole.average_precision():.3f}",
        "Brier score": f"{whole.brier():.4f}",
    }


def _segments(review: Review) -> tuple[dict[str, list[dict[str, str]]], list[str]]:
    """A table for each column of `by`, and what stands out in them."""
    tables: dict[str, list[dict[str, str]]] = {}
    found, is_labelled = [], review.positive is not None
    overall = review.whole.summary(review.auc) if is_labelled else None
    for name, column in review.by.items():
        for label, rows in segments(column).items():
            if not (own := review.ranked(rows)).rows.any():
                continue
            row = {"Segment": label} | _fit_row(own, is_labelled)
            flagged = review.ranked(rows, review.alerts.astype(float))
            row["Alerts"] = f"{flagged.above(0.5).rows.sum() / own.rows.sum():.1%}"
            if is_labelled:
                row["AUC"] = own.auc().text() if own.has_both else ""
                row["KS"] = f"{own.ks():.3f}" if own.has_both else ""
                row["Recall"] = flagged.recall(0.5).text(".0%") if own.sums[1].any() else ""
                if off := calibration_finding(own):
                    found.append(f"Where {name} is {label}, the rate is {off}.")
                # Rows that are alike are harder to rank, which is no fault if the model knows it.
                is_short = own.has_both and own.auc().high < own.expected_auc()
                if is_short and (fall := auc_finding(own.auc(), overall, "overall")):
                    found.append(f"Where {name} is {label}, {fall}.")
            tables.setdefault(str(name), []).append(row)
    return tables, at_most(4, found, "segments")


def _input_row(review: Review, j: int, share: float) -> dict[str, str]:
    sample = review.sample
    x, kind = sample.values[j], sample.schema.kind(j)
    if kind == "category":
        span, gaps = f"{len(sample.schema.levels[str(j)]):,} levels", ~(x >= 0)
    else:
        span = " to ".join(sample.text(j, end.reduce(x)) for end in (np.fmin, np.fmax))
        gaps = np.isnan(x)
    row = {"Input": sample.names[j], "Kind": kind, "Values in these rows": span}
    row |= {"Gaps or unseen": f"{gaps.mean():.1%}", "Importance": f"{share:.1%}"}
    return row | (
        {} if review.chosen is None else {"Chosen": f"{review.chosen.get(sample.names[j], 0):.0%}"}
    )


def _bin_rows(review: Review, table: Lookup) -> list[dict[str, str]]:
    frame, (axis,) = table_frame(review.sample.schema, table), table.axes
    bins = axis.bins(dense(review.X.values[:, [axis.column]])[:, 0])
    weights = np.ones(bins.size) if review.weights is None else review.weights
    frame["here"] = np.bincount(bins, weights, axis.size)
    frame["found"] = np.bincount(
        bins, weights * (review.positive if review.positive is not None else 0), axis.size
    )
    frame = frame[(frame["here"] > 0) | (frame["rows"] > 0)]
    frame = frame.nlargest(MAX_LEVELS, ["rows", "here"]) if axis.is_category else frame
    rows = []
    for cell in frame.itertuples():
        band = f" ± {cell.high - cell.log_odds:.2f}" * (not np.isnan(cell.high))
        row = {"Bin": cell.bin, "Log-odds": f"{cell.log_odds:+.2f}{band}"}
        if not np.isnan(cell.rows):
            row |= {
                "Training": _count(cell.rows),
                "Rate": f"{cell.positives / cell.rows:.1%}" if cell.rows else "",
            }
        row["Here"] = _count(cell.here)
        if review.positive is not None:
            row["Rate here"] = f"{cell.found / cell.here:.1%}" if cell.here else ""
        rows.append(row)
    return rows


def curve_pictures(whole: Ranked, flagged: Ranked) -> list[dict[str, str]]:
    """ROC, precision, lift and calibration, with a dot for the rows that are `flagged`."""
    curves = {
        "ROC curve": measure_plots.plot_roc,
        "Precision against recall": measure_plots.plot_precision,
        "Lift": measure_plots.plot_lift,
        "Calibration": measure_plots.plot_calibration,
    }
    return [
        picture(title, partial(draw, rows=whole, alerts=flagged), (3.3, 2.9))
        for title, draw in curves.items()
    ]


def _pictures(review: Review, inputs: list[int], shares: NDArray) -> dict[str, list]:
    sample, names = review.sample, review.sample.names
    bars = partial(model_plots.plot_importance, names=list(names.values()), shares=shares, top=15)
    overview = [picture("Importance of each input", bars)]
    if review.curve is not None:
        size = review.curve["rules"][-1] if review.card else len(inputs)
        curve = partial(measure_plots.plot_size_curve, curve=review.curve, chosen=size)
        overview.append(picture(f"AUC against the number of {next(iter(review.curve))}", curve))
    order = np.argsort(sample.explanation.contributions.sum(axis=1), kind="stable")
    examples = {"The highest score": order[-1], "The median score": order[order.size // 2]}
    flagged = review.ranked(scores=review.alerts.astype(float)).above(0.5)
    return {
        "overview": overview,
        "curves": [] if review.positive is None else curve_pictures(review.whole, flagged),
        "shapes": [
            picture(f"Shape of {names[j]}", partial(model_plots.plot_shape, rows=sample, j=j))
            for j in inputs[:MAX_SHAPES]
        ],
        "pairs": [
            picture(
                f"{names[a]} with {names[b]}",
                partial(model_plots.plot_pair, rows=sample, first=a, second=b),
                (4.4, 3.8),
            )
            for a, b in list(sample.pairs())[:MAX_PAIRS]
        ],
        "reasons": [
            picture(title, partial(model_plots.plot_reasons, rows=sample, row=row, top=8))
            for title, row in examples.items()
        ],
    }


def page(review: Review) -> str:
    """The page's HTML."""
    sample, monitor = review.sample, None
    shares = sample.explanation.importances()
    shares /= shares.sum() or 1
    order = np.argsort(-shares, kind="stable")
    inputs = sample.explanation.columns[order].tolist()
    if review.model.profile is not None:
        (monitor := Monitor(review.model, review.target)).add(review.X, None, review.copies)
    tables = {sample.names[j]: own for j in inputs if (own := sample.table(j))}
    by, standing_out = _segments(review)
    stability = monitor.frame() if monitor else None
    deciles = review.whole.deciles() if review.positive is not None else []
    return rendered(
        "report",
        review=review,
        found=findings(review, monitor.findings() if monitor else []) + standing_out,
        measures=_measures(review),
        deciles=[
            {"Lowest probability": f"{own.scores[-1]:.3g}"} | _fit_row(own) for own in deciles
        ],
        alerts=_alerts(review),
        segments=by,
        stability=[]
        if stability is None
        else stability_rows(stability.drop(stability.index[MAX_SHAPES:-1])),
        inputs=[
            _input_row(review, j, s)
            for j, s in zip(inputs[:MAX_INPUTS], shares[order], strict=False)
        ],
        bins={name: _bin_rows(review, own) for name, own in list(tables.items())[:MAX_TABLES]},
        n_inputs=len(inputs),
        n_pairs=len(sample.pairs()),
        n_sampled=len(sample.explanation.contributions),
        is_sum=sample.formula is not None and not sample.formula.signals,
        **_pictures(review, inputs, shares),
    )
