"""The checks of claims. Each splits its claim into cases, and weighs the evidence on each.

`data` holds the rows of the claim's source, and `spec` is its entry in the config.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparseauc.core.arrays import Frame, Series
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.reporting.cases import Case, Lead
from sparseauc.experiments.reporting.per_run import RUN, per_run
from sparseauc.experiments.reporting.ranks import holm, wilcoxon_p
from sparseauc.experiments.reporting.runs import deviation, mean_scores, values_of
from sparseauc.experiments.reporting.significance import (
    LEVEL,
    gap_between,
    gap_to_published,
    mean_gap,
    win_tie_loss,
)
from sparseauc.experiments.reporting.specs import MEASURES, names_under

RESOLUTION = 1e-7  # float32 scores resolve no smaller change in the objective
_FEWEST_STAGES = 8
# Over twice the stages, a power law falls just as far, exp(-√t) 1.41 times as far, and a constant
# factor twice as far: somewhat less while its faster modes die out.
_SPEEDUP = 1.45
# The decades to fall in the second half. Less will do for a curve that is shown to be straight.
_LEAST_FALL, _LEAST_STRAIGHT_FALL = 0.5, 0.1
_NO_FLOOR = 1e-6
# A published mean is uncertain, so no run of ours can rule out every shortfall. With this many of
# its standard errors, a perfect replication of each paper passes at least four times in five.
_PUBLISHED_ERRORS = 6
_REFUTED, _OPEN = (1.0, 0.0), (1.0, 1.0)


def _number(metric: str, value: float) -> str:
    places = MEASURES[metric].decimals
    return f"{value:.3g}" if places is None else f"{value:.{places}f}"


def _decades(values: Series) -> Series:
    return np.log10(values.clip(1e-300))


def _merit(values: Series, metric: str) -> Series:
    """Higher is better. Times and the like are compared by their ratios, in decades."""
    measure = MEASURES[metric]
    return measure.sign * (_decades(values) if measure.decimals is None else values)


def published(data: Frame, spec: Section) -> Iterator[Case]:
    """By dataset: the mean is not below the `published` one, in a two-sample test.

    Where the paper's spread or number of runs is unknown, ours stands in for it.
    """
    runs, metric = per_run(data, spec)
    measure = MEASURES[metric]
    for dataset, rows in runs.groupby("dataset", sort=False):
        ours, theirs = values_of(runs, dataset, spec["method"], metric), rows.iloc[0]
        spread, count = theirs.get("published_std"), spec.get("published_runs", len(ours))
        spread = deviation(ours) if pd.isna(spread) else spread
        mean = theirs["published"]
        yield Case(
            dataset,
            (dataset,),
            Lead.over(gap_to_published(measure.sign * ours, measure.sign * mean, spread, count)),
            f"{_number(metric, ours.mean())} against a published {_number(metric, mean)}",
            margin=measure.margin,
            shortfall=measure.tolerance + _PUBLISHED_ERRORS * spread / math.sqrt(count),
        )


def leads(data: Frame, spec: Section, side: int = 1) -> Iterator[Case]:
    """By dataset, or `overall`: the method, or one of its `variants`, beats every rival.

    It must do so by more than `margin`, if that is given. With `within`, it may instead take that
    many times a rival's value.
    """
    runs, metric = per_run(data, spec)
    measure, ours, rivals = (
        MEASURES[metric],
        names_under(spec, "method", "variants"),
        spec["rivals"],
    )
    bar = -math.log10(spec["within"]) if "within" in spec else spec.get("margin", 0)

    def merit(values: Series) -> Series:
        if "within" in spec:
            return -_decades(values)
        # A margin is in the measure's own unit.
        return side * (measure.sign * values if bar else _merit(values, metric))

    names = list(runs["dataset"].unique())
    values = {(d, m): values_of(runs, d, m, metric) for d in names for m in (*ours, *rivals)}
    merits = {key: merit(own) for key, own in values.items()}
    groups = {"overall": names} if spec.get("scope") == "overall" else {d: [d] for d in names}
    for name, datasets in groups.items():
        options = [
            [mean_gap([gap_between(merits[d, m], merits[d, r]) for d in datasets]) for r in rivals]
            for m in ours
        ]
        ahead = int(np.argmax([gaps[0].mean for gaps in options]))
        rival = rivals[int(np.argmin([gap.mean for gap in options[ahead]]))]
        first, second = (
            _number(metric, np.mean([values[d, method].mean() for d in datasets]))
            for method in (ours[ahead], rival)
        )
        figures = f"{first} against {second} for {rival}"
        has_ties = not bar and "within" not in spec
        margin = measure.margin if has_ties else 0
        yield Case(name, tuple(datasets), Lead(options), figures, bar, margin)


def trails(data: Frame, spec: Section) -> Iterator[Case]:
    """As `leads`, but every rival beats the method."""
    return leads(data, spec, -1)


def outranks(data: Frame, spec: Section) -> Iterator[Case]:
    """By rival: across datasets, the method is better in a Wilcoxon test with Holm's correction."""
    runs, metric = per_run(data, spec)
    method, sign, scores = spec["method"], MEASURES[metric].sign, mean_scores(runs, metric)
    raw = [wilcoxon_p(scores[method], scores[rival]) for rival in spec["rivals"]]
    for rival, p, adjusted in zip(spec["rivals"], raw, holm(raw), strict=True):
        gaps = (sign * (scores[method] - scores[rival])).round(12)
        lead = gaps.abs().rank() @ np.sign(gaps)
        counts = list(win_tie_loss(runs, method, rival, metric).values())[::sign]
        yield Case(
            rival,
            tuple(scores.index),
            Lead.over(gap_between(gaps)),
            f"win/tie/loss {'/'.join(map(str, counts))}, p = {adjusted:.2g}",
            p_values=(adjusted / 2 if lead > 0 else 1, p / 2 if lead < 0 else 1),
        )


def imbalance(data: Frame, spec: Section) -> Iterator[Case]:
    """By size of the true support: the measure is worse at the least share of positives than at
    the greatest."""
    runs, metric = per_run(data, spec)
    for support, rows in runs.groupby("true_support"):
        shares = rows["positive_share"].agg(["min", "max"])
        ends = [rows[rows["positive_share"] == s].set_index(RUN)[metric] for s in shares]
        rare, common = (_merit(end, metric) for end in ends)
        figures = " positives, ".join(
            f"{_number(metric, end.mean())} at {share:.0%}"
            for end, share in zip(ends, shares, strict=True)
        )
        if shares["min"] < shares["max"]:
            datasets, lead = tuple(rows["dataset"].unique()), Lead.over(gap_between(common, rare))
            yield Case(f"k* = {support}", datasets, lead, figures, margin=MEASURES[metric].margin)


def _has_optimum(traces: Frame, measure: str) -> bool:
    """False where the rows were too wide for the exact least objective to be computed."""
    return traces[measure].notna().any() or "auc" not in traces or traces["auc"].isna().any()


def _falls(excess: NDArray) -> tuple[float, float]:
    """The decades that a curve falls in its second quarter and in its second half, by lines
    through its logarithm. It ends where it first sinks below the resolution."""
    if not np.isfinite(excess).all():
        return 0, 0
    logs = np.log10(excess[: np.argmin(np.append(excess > RESOLUTION, False))])
    if (end := logs.size) < _FEWEST_STAGES:
        return np.nan, np.nan
    early, late = (
        -np.polyfit(np.arange(first, last + 1), logs[first - 1 : last], 1)[0] * (last - first)
        for first, last in ((end // 4, end // 2), (end // 2, end))
    )
    return early, late


def _unless_diverged(case: Case, diverged: int, runs: int) -> Case:
    """A theorem bounds the expected gap, so one run that diverges refutes it."""
    if not diverged:
        return case
    return replace(case, p_values=_REFUTED, figures=f"{diverged} of {runs} runs diverge")


def _linear_rate(name: str, dataset: str, curves: Frame) -> Case:
    by_run = [own.to_numpy() for _, own in curves.groupby(RUN)["excess"]]
    falls = pd.DataFrame(map(_falls, by_run), columns=["early", "late"]).dropna()
    early, late = falls["early"], falls["late"]
    straightness = gap_between(late - _SPEEDUP * early)
    least = _LEAST_STRAIGHT_FALL if straightness.p_above() < LEVEL else _LEAST_FALL
    lead = Lead.over(straightness, gap_between(late - least))
    if falls.empty:
        figures = f"under {_FEWEST_STAGES} stages above its floor"
        return Case(name, (dataset,), lead, figures, p_values=_OPEN)
    figures = f"falls {early.mean():.1f} decades in its second quarter, then {late.mean():.1f}"
    diverged = sum(not np.isfinite(excess).all() for excess in by_run)
    return _unless_diverged(Case(name, (dataset,), lead, figures), diverged, len(by_run))


def linear_rate(data: Frame, spec: Section) -> Iterator[Case]:
    """By dataset and swept value: the objective nears the least on its final support by a constant
    factor a checkpoint. If the sublinear `control` passes too, the case is left open."""
    curves = data[data["method"] == spec["method"]]
    for (dataset, axis, value), own in curves.groupby(
        ["dataset", "axis", "value"], sort=False, dropna=False
    ):
        if not _has_optimum(own, "excess"):
            continue
        name = dataset if pd.isna(value) else f"{dataset} at {axis} = {value:g}"
        case = _linear_rate(name, dataset, own)
        control = data[(data["dataset"] == dataset) & (data["method"] == spec.get("control"))]
        if len(control) and _linear_rate(name, dataset, control).tests[0] < LEVEL:
            figures = f"the control, {spec['control']}, passes too"
            case = replace(case, p_values=_OPEN, figures=figures)
        yield case


def no_floor(data: Frame, spec: Section) -> Iterator[Case]:
    """By dataset: the last gap is under 1e-6 at the greatest swept value, and over it at the
    least."""
    last = data.drop_duplicates([*RUN, "value"], keep="last")
    for (dataset, axis), own in last.groupby(["dataset", "axis"], sort=False):
        if not _has_optimum(own, "gap"):
            continue
        values = own["value"].agg(["max", "min"])
        ends = [own.loc[own["value"] == value, "gap"] for value in values]
        full, sparse = (end.abs().fillna(1).clip(1e-12, 1) for end in ends)
        lead = Lead.over(
            gap_between(_decades(_NO_FLOOR / full)), gap_between(_decades(sparse / _NO_FLOOR))
        )
        figures = f"{full.mean():.1g} at {axis} = {values['max']:g}, "
        figures += f"{sparse.mean():.1g} at {values['min']:g}"
        diverged = ~np.isfinite(pd.concat(ends))
        case = Case(dataset, (dataset,), lead, figures)
        yield _unless_diverged(case, diverged.sum(), diverged.size)


CHECKS: dict[str, Callable[[Frame, Section], Iterator[Case]]] = {
    check.__name__: check
    for check in (published, leads, trails, outranks, imbalance, linear_rate, no_floor)
}
