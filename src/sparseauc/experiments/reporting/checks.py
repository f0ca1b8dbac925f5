"""The checks of claims. Each splits its claim into cases, and weighs the evidence on each.

`data` holds the rows of the claim's source, and `spec` is its entry in the config.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.reporting.ranks import holm, rank_methods
from sparseauc.experiments.reporting.runs import mean_scores, values_of
from sparseauc.experiments.reporting.significance import LEVEL, p_above, win_tie_loss
from sparseauc.experiments.reporting.specs import MEASURES

RUN = ["dataset", "method", "seed", "fold"]
RESOLUTION = 1e-7  # float32 scores resolve no smaller change in the objective
_FEWEST_STAGES = 8
# Over twice the stages a power law falls just as far, and a constant factor twice as far: somewhat
# less while its faster modes die out.
_SPEEDUP = 1.25
_NO_FLOOR = 1e-6


@dataclass(frozen=True)
class Case:
    """One part of a claim, with one-sided p-values. `strength` orders the cases."""

    name: str
    p_for: float
    p_against: float
    strength: float
    figures: str

    @classmethod
    def of(cls, name: str, tests: Sequence[float], strength: float, figures: str) -> Self:
        """A case that needs every one of the `tests`, so that any one can refute it."""
        return cls(name, max(tests), len(tests) * (1 - max(tests)), strength, figures)


def _number(metric: str, value: float) -> str:
    places = MEASURES[metric].decimals
    return f"{value:.3g}" if places is None else f"{value:.{places}f}"


def _settling_epochs(traces: Frame) -> float:
    """The passes until a trace is within a tenth of the best fall, and stays so to its end.

    The swept value that gets there first counts. The objective starts at 1, that of the zero model.
    """
    falls = 1 - traces.fillna({"value": 0}).pivot_table("objective", "epochs", "value")
    near = falls >= 0.9 * falls.iloc[-1].max()
    return float(near[::-1].cummin().any(axis=1)[::-1].idxmax())


def _mean_aucs(traces: Frame) -> Any:
    """Each run's mean AUC over the oracle calls for which every run has a curve."""
    runs = traces.groupby(RUN[1:])
    calls = np.linspace(runs["oracle_calls"].min().max(), runs["oracle_calls"].max().min(), 100)
    means = {key: np.interp(calls, own["oracle_calls"], own["auc"]).mean() for key, own in runs}
    return pd.Series(means).rename_axis(RUN[1:])


def _per_run(data: Frame, spec: Section) -> tuple[Frame, str]:
    """A row per run, and its measure: a trace at its end, or at `passes`; a sweep's mean."""
    metric, data = spec.get("metric", "auc"), data.fillna({"auc": 0.5})  # for a diverged fit
    if metric == "settling_epochs":
        values = data.groupby(RUN)[["epochs", "value", "objective"]].apply(_settling_epochs)
    elif metric == "mean_auc":
        values = pd.concat({name: _mean_aucs(own) for name, own in data.groupby("dataset")})
    elif "axis" in data and metric in data:
        values = data.groupby(RUN)[metric].mean()
    else:
        data = data[data["epochs"] <= spec["passes"]] if "passes" in spec else data
        return data.drop_duplicates(RUN, keep="last"), metric
    runs = data.drop_duplicates(RUN).drop(columns=metric, errors="ignore")
    return runs.join(values.rename(metric), on=RUN), metric


def _merit(values: Any, metric: str) -> Any:
    """Higher is better. Times and the like are compared by their ratios."""
    measure = MEASURES[metric]
    return measure.sign * (np.log(values.clip(1e-300)) if measure.decimals is None else values)


def published(data: Frame, spec: Section) -> Iterator[Case]:
    """By dataset: the mean is above the `published` one less the measure's tolerance."""
    runs, metric = _per_run(data, spec)
    for dataset, theirs in runs.groupby("dataset", sort=False)["published"].first().items():
        ours = values_of(runs, dataset, spec["method"], metric)
        figures = f"{_number(metric, ours.mean())} against a published {_number(metric, theirs)}"
        p = p_above(ours, theirs - MEASURES[metric].tolerance)
        yield Case.of(dataset, [p], ours.mean() - theirs, figures)


def leads(data: Frame, spec: Section, side: int = 1) -> Iterator[Case]:
    """By dataset: the method beats every rival by more than `margin`.

    The default margin is the measure's last printed digit. With `within`, the method may instead
    take that many times a rival's value.
    """
    runs, metric = _per_run(data, spec)
    measure, methods = MEASURES[metric], [spec["method"], *spec["rivals"]]
    margin = spec.get("margin", 10.0**-measure.decimals if measure.decimals else 0)
    for dataset in runs["dataset"].unique():
        values = [values_of(runs, dataset, method, metric) for method in methods]
        ours, *theirs = (side * _merit(own, metric) for own in values)
        if "within" in spec:
            ours, *theirs = (-np.log(own.clip(1e-300)) for own in values)
            margin = -np.log(spec["within"])
        elif measure.decimals is None and margin:  # a margin is in the measure's own unit
            ours, *theirs = (side * measure.sign * own for own in values)
        best = int(np.argmax([own.mean() for own in theirs]))
        means = [_number(metric, values[at].mean()) for at in (0, 1 + best)]
        yield Case.of(
            dataset,
            [p_above(ours, margin, own) for own in theirs],
            ours.mean() - theirs[best].mean(),
            f"{means[0]} against {means[1]} for {methods[1 + best]}",
        )


def trails(data: Frame, spec: Section) -> Iterator[Case]:
    """By dataset: every rival beats the method by more than `margin`."""
    return leads(data, spec, -1)


def outranks(data: Frame, spec: Section) -> Iterator[Case]:
    """By rival: across datasets, the method is better in a Wilcoxon test with Holm's correction."""
    runs, metric = _per_run(data, spec)
    method, sign, scores = spec["method"], MEASURES[metric].sign, mean_scores(runs, metric)
    raw = [rank_methods(scores[[method, r]]).pairwise_p.iloc[0, 1] for r in spec["rivals"]]
    for rival, p, adjusted in zip(spec["rivals"], raw, holm(raw), strict=True):
        gaps = (sign * (scores[method] - scores[rival])).round(12)
        lead = gaps.abs().rank() @ np.sign(gaps)
        counts = list(win_tie_loss(runs, method, rival, metric).values())[::sign]
        figures = f"win/tie/loss {'/'.join(map(str, counts))}, p = {adjusted:.2g}"
        yield Case(rival, adjusted / 2 if lead > 0 else 1, p / 2 if lead < 0 else 1, lead, figures)


def imbalance(data: Frame, spec: Section) -> Iterator[Case]:
    """By size of the true support: the measure is worse at the least share of positives than at
    the greatest."""
    runs, metric = _per_run(data, spec)
    for support, rows in runs.groupby("true_support"):
        shares = rows["positive_share"].agg(["min", "max"])
        ends = [rows[rows["positive_share"] == s].set_index(RUN)[metric] for s in shares]
        rare, common = (_merit(end, metric) for end in ends)
        figures = " positives, ".join(
            f"{_number(metric, end.mean())} at {share:.0%}"
            for end, share in zip(ends, shares, strict=True)
        )
        if shares["min"] < shares["max"]:
            loss = common.mean() - rare.mean()
            yield Case.of(f"k* = {support}", [p_above(common, 0, rare)], loss, figures)


def _falls(excess: Any) -> tuple[float, float]:
    """The decades that a curve falls in its second quarter and in its second half, by lines
    through its logarithm. It ends where it first sinks below the resolution."""
    logs = np.log10(excess[: np.argmin(np.append(excess > RESOLUTION, False))])
    if (end := logs.size) < _FEWEST_STAGES:
        return np.nan, np.nan
    early, late = (
        -np.polyfit(np.arange(first, last + 1), logs[first - 1 : last], 1)[0] * (last - first)
        for first, last in ((end // 4, end // 2), (end // 2, end))
    )
    return early, late


def _linear_rate(name: str, curves: Frame) -> Case:
    by_run = (own["excess"].to_numpy() for _, own in curves.groupby(RUN))
    falls = pd.DataFrame(map(_falls, by_run), columns=["early", "late"]).dropna()
    if falls.empty:
        return Case(name, 1, 1, 0, f"under {_FEWEST_STAGES} stages above its floor")
    tests = [p_above(falls["late"] - _SPEEDUP * falls["early"], 0), p_above(falls["late"], 1)]
    early, late = falls.mean()
    figures = f"falls {early:.1f} decades in its second quarter, then {late:.1f}"
    return Case.of(name, tests, late - _SPEEDUP * early, figures)


def linear_rate(data: Frame, spec: Section) -> Iterator[Case]:
    """By dataset and swept value: the objective nears the least on its final support by a constant
    factor a checkpoint, and tenfold in its second half. If the sublinear `control` passes too,
    the case is left open."""
    curves = data[data["method"] == spec["method"]]
    for (dataset, axis, value), own in curves.groupby(
        ["dataset", "axis", "value"], sort=False, dropna=False
    ):
        case = _linear_rate(dataset + f" at {axis} = {value:g}" * pd.notna(value), own)
        control = data[(data["dataset"] == dataset) & (data["method"] == spec.get("control"))]
        if len(control) and _linear_rate(dataset, control).p_for < LEVEL:
            figures = f"the control, {spec['control']}, passes too"
            case = replace(case, p_for=1, p_against=1, figures=figures)
        yield case


def no_floor(data: Frame, spec: Section) -> Iterator[Case]:
    """By dataset: the last gap is under 1e-6 at the greatest swept value, and over it at the
    least."""
    last = data.drop_duplicates([*RUN, "value"], keep="last").fillna({"gap": np.inf})
    for (dataset, axis), own in last.groupby(["dataset", "axis"], sort=False):
        values = own["value"].agg(["max", "min"])
        full, sparse = (own.loc[own["value"] == v, "gap"].abs().clip(1e-12, 1) for v in values)
        tests = [p_above(-full, -_NO_FLOOR), p_above(np.log(sparse), np.log(_NO_FLOOR))]
        figures = f"{full.mean():.1g} at {axis} = {values['max']:g}, "
        figures += f"{sparse.mean():.1g} at {values['min']:g}"
        yield Case.of(dataset, tests, -full.mean(), figures)


CHECKS: dict[str, Callable[[Frame, Section], Iterator[Case]]] = {
    check.__name__: check
    for check in (published, leads, trails, outranks, imbalance, linear_rate, no_floor)
}
