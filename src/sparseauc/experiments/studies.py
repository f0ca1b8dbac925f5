"""Curves around a tuned point: test AUC along one fit, or as one setting varies.

Every fit gets its full budget. The curves are reported and choose nothing.
"""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import InputError, unknown_name
from sparseauc.experiments.design import check_grid, solver_for
from sparseauc.experiments.grids import Grid, Point, expand
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.task import Record, Task
from sparseauc.families.fourier.maps import FourierMap
from sparseauc.solvers.loops.losses import pairwise_loss
from sparseauc.solvers.problem import Problem
from sparseauc.solvers.registry import parameter_names, solver_class
from sparseauc.solvers.vrspam import update_variance

_WIDEST_OPTIMUM = 4096  # features; the optimum takes a matrix of their number squared


def least_pairwise_loss(problem: Problem) -> Callable[[NDArray], float]:
    """A function that gives the exact minimum of L on some features; NaN on sparse or wide rows."""
    if problem.is_sparse or problem.d > _WIDEST_OPTIMUM:
        return lambda support: math.nan
    high, low = problem.X[problem.positive], problem.X[~problem.positive]
    gap = high.mean(axis=0, dtype=np.float64) - low.mean(axis=0, dtype=np.float64)
    curvature = np.outer(gap, gap) + np.cov(high.T, bias=True) + np.cov(low.T, bias=True)
    # Collinear columns make the matrix singular. This ridge is far below float32's precision.
    curvature[np.diag_indices(problem.d)] += 1e-12 * (np.trace(curvature) / problem.d or 1.0)
    return lambda on: float(1 - gap[on] @ np.linalg.solve(curvature[np.ix_(on, on)], gap[on]))


def tracer(task: Task, parts: int, variance: bool) -> Callable[[Point], list[Record]]:
    """A function that records each checkpoint of a fit; `variance` adds that of SPAM's update.

    `seconds` is the solver's own CPU time so far. `objective` is L on the training rows, without
    any penalty. `gap` is its distance above the least L, and `excess` above the least on the
    fit's final support.
    """

    @lru_cache(1)
    def prepared(bandwidth: float | None) -> tuple[Problem, Any, Callable[[NDArray], float], float]:
        design = task.design({"bandwidth": bandwidth})
        least, test = least_pairwise_loss(design.problem), task.data.X[task.run.test]
        return design.problem, design.transform(test), least, least(np.arange(design.problem.d))

    def trace(point: Point) -> list[Record]:
        problem, test, least, lowest = prepared(point.get("bandwidth"))
        solver, records = solver_for(task.method, point, problem.d), []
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
            work = {"epochs": float(fit.epochs), "oracle_calls": fit.oracle_calls}
            records.append(record | work | {"seconds": seconds, "objective": objective})
            resumed = time.process_time()
        floor = math.nan if fit.diverged else least(np.flatnonzero(fit.coef[: problem.d]))
        return [
            r | {"gap": r["objective"] - lowest, "excess": r["objective"] - floor} for r in records
        ]

    return trace


def _has(method: str, setting: str, fourier: object) -> bool:
    if setting in ("D_share", "bandwidth"):
        return bool(fourier)
    if setting == "calls":
        return hasattr(solver_class(method), "calls_per_stage")
    return ("k" if setting == "k_share" else setting) in parameter_names(method)


def sweep(task: Task, point: Point, axes: Grid) -> Iterator[Record]:
    """A record per axis and value, the other settings staying at `point`.

    An axis that the method lacks gives one record with no value: a level line in a figure.
    """
    usual = task.design(point)
    for axis, values in axes.items():
        applies = _has(task.method, axis, task.fourier)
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
    """Refuse a setting that no method has, and a value that `method` cannot take."""
    fixed = {name: [value] for name, value in study.get("fixed", {}).items() if value != "support"}
    axes = expand(study.get("sweep", {}))
    known = ["bandwidth", "calls", *(name for other in methods for name in parameter_names(other))]
    known += ["k_share"] * ("k" in known) + ["D_share"] * ("trace" not in study)
    for name in (fixed | axes).keys() - known:
        raise InputError(unknown_name("setting", name, known))
    tried = fixed | (axes if "trace" in study else {})
    check_grid(method, {name: tried[name] for name in tried if _has(method, name, True)}, d)


def run_study(task: Task, ranked: list[Point], study: Section) -> list[Record]:
    """One run's records: a sweep, a trace, or with both keys a trace at each swept value.

    `ranked` holds the run's tuned points, best first. A method ignores a setting that it lacks.
    """
    fixed, axes = dict(study.get("fixed", {})), expand(study.get("sweep", {}))
    if fixed.get("k") == "support":
        fixed["k"] = len(task.data.about["support"])
    fixed = {name: fixed[name] for name in fixed if _has(task.method, name, task.fourier)}
    if "trace" not in study:
        return list(sweep(task, ranked[0] | fixed, axes))
    trace = tracer(task, study["trace"], study.get("variance", False))

    def stable_trace(varied: Point) -> list[Record]:
        """At the best point; a trace that diverges moves to the next, as the tables' fits do."""
        for point in ranked:
            if not math.isnan((records := trace(point | fixed | varied))[-1]["auc"]):
                break
        return records

    records = [] if axes else stable_trace({})
    for axis, values in axes.items():
        for value in values if _has(task.method, axis, task.fourier) else [None]:
            label = {"axis": axis, "value": None if value is None else float(value)}
            records += [r | label for r in stable_trace({} if value is None else {axis: value})]
    return records
