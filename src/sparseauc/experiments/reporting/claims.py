"""Verdicts on a paper's claims, computed from the results.

A check splits its claim into cases, such as datasets. The claim holds if every case passes, and
partly if at least half do.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sparseauc.core.arrays import Frame
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.reporting.convergence import Descent, describe_descent
from sparseauc.experiments.reporting.ranks import holm, rank_methods
from sparseauc.experiments.reporting.significance import (
    mean_scores,
    paired_outcome,
    values_of,
    win_tie_loss,
)
from sparseauc.experiments.reporting.specs import MEASURES

_RUN = ["dataset", "method", "seed", "fold"]
_SHOWN = 4  # with more cases than this, the evidence gives the best and the worst
_NO_FLOOR = 1e-6


@dataclass(frozen=True)
class Case:
    """One part of a claim. `strength` orders the cases, from least to most in its favour."""

    name: str
    passes: bool
    strength: float
    figures: str
    is_significant: bool | None = None


def _number(metric: str, value: float) -> str:
    places = MEASURES[metric].decimals
    return f"{value:.3g}" if places is None else f"{value:.{places}f}"


def _settling_epochs(trace: Frame) -> float:
    """The objective starts at 1, that of the zero model."""
    fall = 1 - trace["objective"]
    return float(trace.loc[fall >= 0.9 * fall.max(), "epochs"].min())


def _per_run(data: Frame, spec: Section, metric: str) -> Frame:
    """A row per run: a trace at its end, or at `passes`; a sweep's mean, with 0.5 for no AUC."""
    if metric == "settling_epochs":
        settled = data.groupby(_RUN)[["epochs", "objective"]].apply(_settling_epochs)
        return data.drop_duplicates(_RUN).join(settled.rename(metric), on=_RUN)
    if "axis" in data and metric in data:
        data = data.fillna({"auc": 0.5})
        return data.assign(
            **{metric: data.groupby(_RUN)[metric].transform("mean")}
        ).drop_duplicates(_RUN)
    if "passes" in spec:
        data = data[data["epochs"] <= spec["passes"]]
    return data.drop_duplicates(_RUN, keep="last")


def published(table: Frame, spec: Section) -> list[Case]:
    """By dataset: the method's mean matches the published one, or is higher."""
    rows = table[(table["method"] == spec["method"]) & table["measured"].notna()]
    rows = rows[rows["dataset"] != "all"]
    return [
        Case(
            row.dataset if rows["dataset"].is_unique else f"{row.dataset} {row.setting}",
            row.verdict in ("matches", "higher"),
            row.difference,
            f"{row.measured:.3f} against a published {row.published:.3f}",
        )
        for row in rows.itertuples()
    ]


def leads(data: Frame, spec: Section) -> list[Case]:
    """By dataset: the method's mean beats the best rival's by more than `margin`.

    The default margin is the measure's last printed digit. With `within`, the mean may instead be
    that many times the best rival's.
    """
    metric, method = spec.get("metric", "auc"), spec["method"]
    runs, measure, cases = _per_run(data, spec, metric), MEASURES[metric], []
    margin = spec.get("margin", 10.0**-measure.decimals if measure.decimals else 0)
    for dataset, means in mean_scores(runs, metric).iterrows():
        rivals = means.reindex(spec["rivals"]).dropna()
        if rivals.empty or pd.isna(means.get(method)):
            continue
        rival = (measure.sign * rivals).idxmax()
        ours, theirs = means[method], means[rival]
        lead = measure.sign * (ours - theirs)
        outcome = paired_outcome(*(values_of(runs, dataset, m, metric) for m in (method, rival)))
        is_plain = "within" not in spec and margin >= 0 and "files" not in spec
        cases.append(
            Case(
                dataset,
                ours <= spec["within"] * theirs if "within" in spec else lead > margin,
                lead if measure.decimals else lead / (ours + theirs),
                f"{_number(metric, ours)} against {_number(metric, theirs)} for {rival}",
                outcome == measure.sign if is_plain else None,
            )
        )
    return cases


def outranks(data: Frame, spec: Section) -> list[Case]:
    """By rival: across datasets, the method is better in a Wilcoxon test with Holm's correction."""
    metric, method = spec.get("metric", "auc"), spec["method"]
    runs, sign = _per_run(data, spec, metric), MEASURES[metric].sign
    scores = mean_scores(runs, metric)
    rivals = [rival for rival in spec["rivals"] if rival in scores and method in scores]
    pairs = [rank_methods(scores[[method, rival]], sign > 0) for rival in rivals]
    cases = []
    for rival, pair, p in zip(
        rivals, pairs, holm([pair.pairwise_p.iloc[0, 1] for pair in pairs]), strict=True
    ):
        lead = pair.mean_ranks[rival] - pair.mean_ranks[method]
        counts = list(win_tie_loss(runs, method, rival, metric).values())[::sign]
        figures = f"win/tie/loss {'/'.join(map(str, counts))}, p = {p:.2g}"
        cases.append(Case(rival, lead > 0 and p < 0.05, lead, figures))
    return cases


def imbalance(data: Frame, spec: Section) -> list[Case]:
    """By size of the true support: the measure is worse at the least share of positives than at
    the greatest."""
    metric, cases = spec.get("metric", "auc"), []
    runs = _per_run(data[data["method"] == spec["method"]], spec, metric)
    for support, rows in runs.groupby("true_support"):
        means = rows.groupby("positive_share")[metric].mean()
        if len(means) > 1:
            loss = MEASURES[metric].sign * (means.iloc[-1] - means.iloc[0])
            ends = [f"{_number(metric, means.iloc[i])} at {means.index[i]:.0%}" for i in (0, -1)]
            cases.append(Case(f"k* = {support}", loss > 0, loss, " positives, ".join(ends)))
    return cases


def _descents(data: Frame, method: str) -> dict[tuple[str, str, float], Descent]:
    """The mean gap's descent, by dataset and swept setting: Theorem 1 bounds an expectation."""
    curves = data[data["method"] == method].groupby(["dataset", "axis", "value"], sort=False)
    return {key: describe_descent(rows.groupby("epochs")["gap"].mean()) for key, rows in curves}


def linear_rate(data: Frame, spec: Section) -> list[Case]:
    """By dataset and swept value: the gap nears its floor by a constant factor a checkpoint."""
    return [
        Case(
            f"{dataset} at {axis} = {value:g}",
            descent.is_linear,
            descent.is_linear + np.nan_to_num(descent.geometric_r2),
            f"×{descent.rate:.2f} a stage for {descent.excess.size} stages, down to "
            f"{abs(descent.floor):.1g} (R² {descent.geometric_r2:.2f}; a power law has "
            f"{descent.power_r2:.2f})"
            if descent.rate > 0
            else f"under four stages above its floor of {descent.floor:.1g}",
        )
        for (dataset, axis, value), descent in _descents(data, spec["method"]).items()
    ]


def no_floor(data: Frame, spec: Section) -> list[Case]:
    """By dataset: the floor is under 1e-6 at the greatest swept value, and over it at the least."""
    floors = pd.Series({k: d.floor for k, d in _descents(data, spec["method"]).items()})
    cases = []
    for (dataset, axis), own in floors.groupby(level=[0, 1], sort=False) if len(floors) else ():
        own = own.droplevel([0, 1]).sort_index().abs()
        ends = [f"{own.iloc[i]:.1g} at {axis} = {own.index[i]:g}" for i in (-1, 0)]
        passes = own.iloc[-1] < _NO_FLOOR < own.iloc[0]
        cases.append(Case(dataset, passes, -own.iloc[-1], ", ".join(ends)))
    return cases


# Each check, and what its cases are.
CHECKS: dict[str, tuple[Callable[[Frame, Section], list[Case]], str]] = {
    "published": (published, "datasets"),
    "leads": (leads, "datasets"),
    "outranks": (outranks, "rivals"),
    "imbalance": (imbalance, "supports"),
    "linear_rate": (linear_rate, "curves"),
    "no_floor": (no_floor, "datasets"),
}


def judge(data: Frame, spec: Section) -> tuple[str, str]:
    """The verdict on a claim and the evidence for it.

    Parameters
    ----------
    data : DataFrame
        The rows of the claim's source: runs, a study's records, or a table beside the paper's.
    spec : dict
        An entry of the config's `claims`.

    Returns
    -------
    verdict : {"holds", "partly", "does not hold", "not run"}
    evidence : str
    """
    check, unit = CHECKS[spec["check"]]
    if len(data) and "datasets" in spec:
        data = data[data["dataset"].isin(spec["datasets"])]
    cases = check(data, spec) if len(data) else []
    if not cases:
        return "not run", "There are no results for it."
    passed = sum(case.passes for case in cases)
    evidence = f"Passes for {passed} of {len(cases)} {'networks' if 'files' in spec else unit}"
    if passed and cases[0].is_significant is not None:
        evidence += f", significantly for {sum(bool(c.is_significant) for c in cases if c.passes)}"
    if len(cases) > _SHOWN and spec["check"] != "outranks":
        worst, *_, best = sorted(cases, key=lambda case: case.strength)
        evidence += f". Best, {best.name}: {best.figures}. Worst, {worst.name}: {worst.figures}."
    else:
        evidence += ". " + "; ".join(f"{case.name}: {case.figures}" for case in cases) + "."
    if passed == len(cases):
        return "holds", evidence
    return "partly" if 2 * passed >= len(cases) else "does not hold", evidence
