"""Curves around a tuned point: test AUC along one fit, or as one setting varies.

Every fit gets its full budget. The curves are reported and choose nothing.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import InputError, unknown_name
from sparseauc.experiments.design import check_grid, solver_for
from sparseauc.experiments.grids import Grid, Point, expand
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.task import Record, Task
from sparseauc.families.fourier.maps import FourierMap
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.registry import parameter_names
from sparseauc.solvers.vrspam import update_variance

_WIDEST_OPTIMUM = 4096  # features; the optimum takes a matrix of their number squared


def pairwise_loss(scores: NDArray, positive: NDArray[np.bool_]) -> float:
    """L, the mean of (1 - (s₊ - s₋))² over all pairs of a positive and a negative."""
    high, low = scores[positive], scores[~positive]
    return float((1 - high.mean() + low.mean()) ** 2 + high.var() + low.var())


def least_pairwise_loss(problem: Problem) -> float:
    """The minimum of L over all linear scores; NaN for sparse or very wide rows."""
    if problem.is_sparse or problem.d > _WIDEST_OPTIMUM:
        return math.nan
    high, low = problem.X[problem.positive], problem.X[~problem.positive]
    gap = high.mean(axis=0, dtype=np.float64) - low.mean(axis=0, dtype=np.float64)
    curvature = np.outer(gap, gap) + np.cov(high.T, bias=True) + np.cov(low.T, bias=True)
    # Collinear columns make the matrix singular. This ridge is far below float32's precision.
    curvature[np.diag_indices(problem.d)] += 1e-12 * (np.trace(curvature) / problem.d or 1.0)
    return float(1 - gap @ np.linalg.solve(curvature, gap))


def trace(task: Task, point: Point, parts: int, variance: bool) -> Iterator[Record]:
    """A record per checkpoint; `variance` adds that of SPAM's or VRSPAM's update.

    `seconds` is the solver's own CPU time so far. `objective` is L on the training rows, without
    any penalty, and `gap` its distance above `least_pairwise_loss`.
    """
    design = task.design(point)
    problem, test = design.problem, design.transform(task.data.X[task.run.test])
    solver, least = solver_for(task.method, point, problem.d), least_pairwise_loss(problem)
    task.warm_up(problem, point)
    seconds, resumed = 0.0, time.process_time()
    for fit in solver.trace(problem, task.solver_seed, parts):
        seconds += time.process_time() - resumed
        record = task.measure(fit, None if fit.diverged else solver.scores(fit, test), point)
        objective = math.nan
        if not fit.diverged:
            objective = pairwise_loss(solver.scores(fit, problem.X), problem.positive)
            if variance and "SPAM" in task.method:
                record["variance"] = update_variance(problem, fit)
        yield record | {
            "epochs": float(fit.epochs),
            "oracle_calls": fit.oracle_calls,
            "seconds": seconds,
            "objective": objective,
            "gap": objective - least,
        }
        resumed = time.process_time()


def sweep(task: Task, point: Point, axes: Grid) -> Iterator[Record]:
    """A record per axis and value, the other settings staying at `point`.

    An axis that the method lacks gives one record with no value: a level line in a figure.
    """
    usual = task.design(point)
    for axis, values in axes.items():
        applies = axis in ("D_share", "bandwidth") if task.fourier else False
        applies |= hasattr(
            solver_for(task.method, point, usual.problem.d), axis.removesuffix("_share")
        )
        tried: list[Any] = values if applies else [None]
        for value in tried:
            varied, design = dict(point), usual
            if axis == "D_share" and task.fourier:
                size = max(1, int(value * task.run.train.size))
                feature_map = FourierMap.draw(task.data.X.shape[1], size, task.run.seed)
                fourier = task.fourier | {"D": size, "max_D": None}
                design = replace(task, fourier=fourier, feature_map=feature_map).design(point)
            elif applies:
                varied[axis] = value
                design = task.design(varied) if axis == "bandwidth" else usual
            solver = solver_for(task.method, varied, design.problem.d)
            fit = solver.fit(design.problem, task.solver_seed)
            scores = (
                None if fit.diverged else design.scores(solver, fit, task.data.X[task.run.test])
            )
            yield task.measure(fit, scores, varied) | {
                "axis": axis,
                "value": float(value) if applies else None,
            }


def check_study(study: Section, method: str, methods: list[str], d: int) -> None:
    """Refuse `fixed` settings that `method` cannot take, and an axis that no method has."""
    fixed = {name: [value] for name, value in study.get("fixed", {}).items() if value != "support"}
    axes = expand(study.get("sweep", {}))
    known = ["bandwidth", *(name for other in methods for name in parameter_names(other))]
    known += ["k_share"] * ("k" in known) + ["D_share"] * ("trace" not in study)
    for axis in axes.keys() - known:
        raise InputError(unknown_name("setting to sweep", axis, known))
    check_grid(method, fixed | (axes if "trace" in study else {}), d)


def _stable_trace(task: Task, ranked: list[Point], study: Section) -> list[Record]:
    """At the best point; a trace that diverges moves to the next, as the tables' fits do."""
    for point in ranked:
        records = list(trace(task, point, study["trace"], study.get("variance", False)))
        if not math.isnan(records[-1]["auc"]):
            break
    return records


def run_study(task: Task, ranked: list[Point], study: Section) -> list[Record]:
    """One run's records: a sweep, a trace, or with both keys a trace at each swept value.

    `ranked` holds the run's tuned points, best first.
    """
    fixed, axes = dict(study.get("fixed", {})), expand(study.get("sweep", {}))
    if fixed.get("k") == "support":
        fixed["k"] = len(task.data.about["support"])
    ranked = [point | fixed for point in ranked]
    if "trace" not in study:
        return list(sweep(task, ranked[0], axes))
    if not axes:
        return _stable_trace(task, ranked, study)
    return [
        record | {"axis": axis, "value": float(value)}
        for axis, values in axes.items()
        for value in values
        for record in _stable_trace(task, [point | {axis: value} for point in ranked], study)
    ]
