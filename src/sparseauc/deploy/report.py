"""One page on a model, for a reviewer."""

import gc
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import dense
from sparseauc.deploy import thresholds
from sparseauc.deploy.challenger import comparison_finding, comparison_lines, comparison_section
from sparseauc.deploy.findings import at_most, checked, findings, segment_findings
from sparseauc.deploy.monitor_page import table_rows
from sparseauc.deploy.monitor_result import Monitoring
from sparseauc.deploy.monitoring import Monitor
from sparseauc.deploy.pages import rendered
from sparseauc.deploy.protected import Protected
from sparseauc.deploy.review import Review
from sparseauc.deploy.segments import segments
from sparseauc.model.measures import Ranked, probability_text
from sparseauc.model.tables import Lookup
from sparseauc.model.wording import count_text, number_text, table_frame

MAX_INPUTS = 100  # listed
MAX_TABLES, MAX_LEVELS = 12, 20

Row = dict[str, str]


def _fit_row(rows: Ranked, is_labelled: bool = True) -> Row:
    row = {"Rows": count_text(rows.rows.sum()), "Predicted": f"{rows.predicted():.1%}"}
    if is_labelled:
        row |= {"Positives": count_text(rows.sums[1].sum()), "Observed": rows.rate().text(".1%")}
    return row


def _measures(review: Review) -> Row:
    whole = review.whole
    measures = {"Rows": f"{review.probabilities.size:,}"}
    if review.weights is not None:
        measures["Their weight"] = count_text(whole.rows.sum())
    if review.groups is not None:
        measures["Their groups"] = f"{np.unique(review.groups).size:,}"
    measures["Mean probability"] = f"{whole.predicted():.1%}"
    if review.positive is None:
        return measures
    return measures | {
        "Positives": f"{count_text(whole.sums[1].sum())} ({whole.rate().value:.1%})",
        "AUC": whole.auc(review.auc).text(words="95% interval "),
        "KS": f"{whole.ks():.3f}",
        "Average precision": f"{whole.average_precision():.3f}",
        "Brier score": f"{whole.brier():.4f}",
        "Calibration slope": whole.calibration_slope().text("z.2f"),
        "Calibration intercept": whole.calibration_intercept().text("+z.2f"),
    }


def _segment_row(label: str, rows: Ranked, flagged: Ranked, is_labelled: bool) -> Row:
    row = {"Segment": label} | _fit_row(rows, is_labelled)
    row["Alerts"] = f"{flagged.alert_rate(0.5).value:.1%}"
    if is_labelled:
        row["AUC"] = rows.auc().text() if rows.has_both else ""
        row["KS"] = f"{rows.ks():.3f}" if rows.has_both else ""
        row["Recall"] = flagged.recall(0.5).text(".0%") if rows.sums[1].any() else ""
    return row


def _value_remark(review: Review) -> str:
    """What the value caught is a share of, and which amounts it leaves out."""
    if review.value is None or review.positive is None:
        return ""
    amounts = review.value[review.positive]
    remark = f"The positives' amounts total {number_text(review.whole.sums[4].sum())}."
    for rows, kind in ((amounts < 0, "negative"), (np.isnan(amounts), "missing")):
        if rows.any():
            remark += f" Their {kind} amounts ({rows.sum():,}) count as zero."
    return remark


def _input_row(review: Review, j: int, share: float) -> Row:
    sample = review.sample
    x, kind = sample.values[j], sample.schema.kind(j)
    if kind == "category":
        span, unknown = f"{np.unique(x[x >= 0]).size:,} levels", ~(x >= 0)
    else:
        span = " to ".join(sample.text(j, end.reduce(x)) for end in (np.fmin, np.fmax))
        unknown = np.isnan(x)
    row = {"Input": sample.names[j], "Kind": kind, "Values in these rows": span}
    row |= {"Missing or unseen": f"{unknown.mean():.1%}", "Importance": f"{share:.1%}"}
    if review.chosen is not None:
        row["Chosen"] = f"{review.chosen.get(sample.names[j], 0):.0%}"
    return row


def _bin_row(review: Review, name: str, effect: str, counts: NDArray) -> Row:
    """The row of one bin, or of several together."""
    rows, positives, here, positives_here = counts
    row = {"Bin": name, "Log-odds": effect}
    if not np.isnan(rows):
        row |= {"Training": count_text(rows), "Rate": f"{positives / rows:.1%}" if rows else ""}
    row["Here"] = count_text(here)
    if review.positive is not None:
        row["Rate here"] = f"{positives_here / here:.1%}" if here else ""
    return row


def _bin_rows(review: Review, table: Lookup) -> list[Row]:
    frame, (axis,) = table_frame(review.sample.schema, table), table.axes
    bins = axis.bins(dense(review.X.values[:, [axis.column]])[:, 0])
    weights = np.ones(bins.size) if review.weights is None else review.weights
    frame["here"] = np.bincount(bins, weights, axis.size)
    frame["found"] = np.bincount(
        bins, weights * (review.positive if review.positive is not None else 0), axis.size
    )
    frame = frame[(frame["here"] > 0) | (frame["rows"] > 0)]
    shown = len(frame)
    if axis.is_category:
        frame = frame.sort_values(["rows", "here"], ascending=False, kind="stable")
        shown = shown if shown <= MAX_LEVELS + 1 else MAX_LEVELS
    rows, counts = [], frame[["rows", "positives", "here", "found"]].to_numpy()
    for at, cell in enumerate(frame[:shown].itertuples()):
        band = "" if np.isnan(cell.high) else f" ± {cell.high - cell.log_odds:.2f}"
        rows.append(_bin_row(review, cell.bin, f"{cell.log_odds:+z.2f}{band}", counts[at]))
    if len(rest := frame[shown:]):
        ends = (f"{end:+z.2f}" for end in (rest["log_odds"].min(), rest["log_odds"].max()))
        span = " to ".join(dict.fromkeys(ends))
        rows.append(
            _bin_row(review, f"({len(rest):,} rarer levels)", span, counts[shown:].sum(axis=0))
        )
    return rows


def _pictures(review: Review, inputs: list[int], shares: NDArray) -> dict[str, list]:
    # matplotlib makes so many objects that collecting them would take a fifth of the time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        from sparseauc.deploy.report_pictures import report_pictures

        return report_pictures(review, inputs, shares)
    finally:
        if was_collecting:
            gc.enable()


class Report:
    """The findings on a `Review`, as a page and as lines for the console."""

    def __init__(self, review: Review) -> None:
        self.review = review

    @cached_property
    def _stability(self) -> Monitoring:
        review = self.review
        monitor = Monitor(review.model, review.target, review.threshold)
        X, weights, groups, levels = review.all_rows
        monitor.add(X, None, weights, levels=levels, groups=groups)
        return monitor.result()

    @cached_property
    def protected(self) -> list[Protected]:
        return [Protected.of(self.review, name) for name in self.review.protected]

    @cached_property
    def _segments(self) -> tuple[dict[str, list[Row]], list[str]]:
        """A table for each column of `by`, and what stands out in them."""
        review, sentences = self.review, []
        tables: dict[str, list[Row]] = {name: [] for name in review.by}
        for name, column in review.by.items():
            for label, rows in segments(column).items():
                if (ranked := review.ranked(rows)).rows.any():
                    row = _segment_row(
                        label, ranked, review.flagged(rows), review.positive is not None
                    )
                    tables[name].append(row)
                    sentences += segment_findings(review, f"{name} is {label}", ranked)
        return tables, sentences

    @cached_property
    def findings(self) -> list[str]:
        """What a reviewer must not miss."""
        review, sentences = self.review, findings(self.review)
        if review.against is not None and review.comparison is not None:
            sentences += filter(None, [comparison_finding(review.comparison, review.against[0])])
        for column in self.protected:
            sentences += at_most(5, column.findings(), "Protected groups")
        sentences += at_most(
            4, list(map(str, self._stability.findings)), "Stability against training"
        )
        return sentences + at_most(4, self._segments[1], "Segments and periods")

    def lines(self) -> list[str]:
        """The findings, the main measures, the comparisons, and what was checked."""
        review, measures = self.review, _measures(self.review)
        lines = [f"- {finding}" for finding in self.findings]
        lines = ["Do not miss:", *lines] if lines else lines
        lines.append(f"Outcome: {review.outcome}")
        for name in ("Rows", "Positives", "AUC", "Calibration slope", "Calibration intercept"):
            if name in measures:
                lines.append(f"{name}: {measures[name]}")
        if review.against is not None and review.comparison is not None:
            lines += comparison_lines(review.comparison, review.against[0])
        for column in self.protected:
            lines += column.lines()
        return [*lines, checked(review)]

    def page(self) -> str:
        """The page's HTML."""
        review, sample = self.review, self.review.sample
        shares = sample.explanation.importances()
        shares /= shares.sum() or 1
        order = np.argsort(-shares, kind="stable")
        inputs = sample.explanation.columns[order].tolist()
        tables = {sample.names[j]: table for j in inputs if (table := sample.table(j))}
        is_labelled, against = review.positive is not None, None
        if review.against is not None and review.comparison is not None:
            against = comparison_section(review.comparison, review.against[0])
        return rendered(
            "report",
            review=review,
            found=self.findings,
            checked=checked(review),
            measures=_measures(review),
            deciles=[
                {"Lowest probability": probability_text(tenth.scores[-1])} | _fit_row(tenth)
                for tenth in (review.whole.deciles() if is_labelled else [])
            ],
            alerts=thresholds.alert_rows(review),
            value_remark=_value_remark(review),
            decisions=thresholds.decision_rows(review) if is_labelled else [],
            point_cuts=thresholds.point_rows(review),
            against=against,
            protected=self.protected,
            segments=self._segments[0],
            stability=table_rows(self._stability),
            shifts=self._stability.findings,
            inputs=[
                _input_row(review, j, share)
                for j, share in zip(inputs[:MAX_INPUTS], shares[order], strict=False)
            ],
            bins={name: _bin_rows(review, t) for name, t in list(tables.items())[:MAX_TABLES]},
            n_inputs=len(inputs),
            n_tables=len(tables),
            n_pairs=len(sample.pairs()),
            n_sampled=len(sample.explanation.contributions),
            is_sum=sample.formula is not None and not sample.formula.signals,
            **_pictures(review, inputs, shares),
        )


def page(review: Review) -> str:
    """The HTML of the report on some rows."""
    return Report(review).page()
