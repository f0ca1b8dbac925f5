"""Tune one method on the shared folds and fit it on the training rows. No test row is read."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.base import clone

from sparseauc.core.auc import roc_auc
from sparseauc.core.splits import capped_rows
from sparseauc.estimators import ColumnStats, SparseAUCClassifier, SparseAUCClassifierCV
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.experiments.comparison.cohort import LEAST_ROWS, Tuning
from sparseauc.experiments.design import solver_for
from sparseauc.experiments.grids import Grid, Point, edges
from sparseauc.experiments.halving import Rung, Trial, halve
from sparseauc.experiments.protocol import fourier_size
from sparseauc.families.registry import KERNELS
from sparseauc.fitting.training import Rows, Training
from sparseauc.model.calibration import Calibration, logit
from sparseauc.model.schema import Schema, as_table
from sparseauc.solvers.problem import Problem


@dataclass(frozen=True)
class Tuned:
    """A fitted model with what validation said of it."""

    model: Any
    validation_auc: float
    settings: dict[str, Any]
    curve: dict[str, list[float]]  # validation AUC by size
    remark: str = ""


def _recalibrate(model: BaseSparseAUC, calibration: Calibration) -> None:
    ranker = replace(model.model_.rankers[0], calibration=calibration)
    model.model_ = replace(model.model_, rankers=[ranker])


def _restore_rate(model: BaseSparseAUC, tuning: Tuning) -> None:
    """Undo, in a calibration on the folds, the extra share of the rarer class in tuning rows.

    That share also moves the scores' own zero, by an amount that depends on the method. So the
    intercept is set to make the training rows' mean probability their rate.
    """
    if tuning.tuned.size == tuning.train.size:
        return
    X, positive = tuning.rows(tuning.train)
    held, rate = model.model_.rankers[0].calibration, float(positive.mean())
    odds = model.model_.log_odds(X)[:, 0]
    ends = logit(rate) - odds.max() - 1, logit(rate) - odds.min() + 1
    shift = brentq(lambda shift: expit(odds + shift).mean() - rate, *ends)
    _recalibrate(model, Calibration(held.slope, held.intercept + shift, rate))


def _calibrate_held_out(model: BaseSparseAUC, tuning: Tuning, scores: list[NDArray]) -> None:
    """Calibrate on the `scores` that the model's settings gave the first folds' validation rows."""
    parts = [tuning.tuned[valid] for _, valid in tuning.folds[: len(scores)]]
    if model.model_.rankers[0].solver != "LightGBM":
        # A step-wise solver's scale grows with its rows. That of trees is log-odds throughout.
        finals = [model.model_.scores(tuning.rows(rows)[0]) for rows in parts]
        scores = [
            (own - own.mean()) * final.std() / (own.std() or 1) + final.mean()
            for own, final in zip(scores, finals, strict=True)
        ]
    positive = tuning.positive[np.concatenate(parts)]
    _recalibrate(model, Calibration.platt(np.concatenate(scores), positive, None))
    _restore_rate(model, tuning)


def tune_greedy(tuning: Tuning, kernel: str, limits: Mapping[str, Any]) -> Tuned:
    """A kernel of `SparseAUCClassifierCV`, which searches k, ridge and bandwidth itself."""
    places = np.searchsorted(tuning.train, tuning.tuned)
    model = SparseAUCClassifierCV(
        limits["max_k"],
        kernel=kernel,
        **{"n_components": limits["max_D"]} if kernel == "rbf" else {},
        cv=[(places[train], places[valid]) for train, valid in tuning.folds],
        random_state=limits["seed"],
    )
    tuning.fit(model, tuning.train)
    _restore_rate(model, tuning)
    chosen = {"ridge": model.ridge_, "bandwidth": model.bandwidth_}
    return Tuned(
        model,
        model.best_score_,
        {name: value for name, value in chosen.items() if value is not None},
        {name: values.tolist() for name, values in model.validation_curve_.items()},
    )


def tune_solver(
    tuning: Tuning,
    method: str,
    grid: Grid,
    limits: Mapping[str, Any],
    rungs: list[Rung],
    progress: Callable[[str], None],
) -> Tuned:
    """Any registered method, on Fourier features if `grid` has a bandwidth.

    As for `greedy`, each fold learns its own categories and scaling, by the estimator's code.
    """
    X, positive = tuning.rows(tuning.tuned)
    table, seed, train, remarks = as_table(X), limits["seed"], tuning.train, []
    classes = np.array([False, True])
    training = Training.of(Rows(table, positive), classes, Schema.learn(table), merges=False)
    folds = training.folds(tuning.folds, seed)
    base = SparseAUCClassifier(kernel="linear", solver=method, random_state=seed)
    if "bandwidth" in grid:
        width = fourier_size({"D": None, "D_share": 0.25, "max_D": limits["max_D"]}, train.size)
        base.set_params(kernel="rbf", n_components=width)
        train = train[
            capped_rows(tuning.positive[train], limits["max_kernel_rows"], LEAST_ROWS, seed)
        ]
        if train.size < tuning.train.size:
            remarks.append(f"fitted on {train.size:,} of the training rows")

    def at(point: Point, width: int) -> SparseAUCClassifier:
        params = asdict(solver_for(method, point, width))
        k, bandwidth = params.pop("k", None), point.get("bandwidth", 1.0)
        return clone(base).set_params(k=k, bandwidth=bandwidth, solver_params=params)

    held_out: dict[tuple[int, int], NDArray] = {}  # by trial and fold, from its latest rung

    def validate(trials: list[Trial], fold: int, tick: Callable[[], None]) -> None:
        sample, valid = folds[fold]
        for bandwidth in {trial.point.get("bandwidth", 1.0) for trial in trials}:
            settings = replace(base._checked_settings(), bandwidth=bandwidth)
            fitter = (
                KERNELS[settings.kernel]
                .fixed(settings)
                .prepared(settings, sample, ColumnStats.of(sample.X))
            )
            problem = Problem(fitter.matrix, sample.targets[0])
            features = fitter.features.transform(valid.X)
            for trial in (t for t in trials if t.point.get("bandwidth", 1.0) == bandwidth):
                solver = solver_for(method, trial.point, problem.d, trial.budget)
                fit = solver.fit(problem, seed)
                scores = None if fit.diverged else solver.scores(fit, features)
                if scores is not None:
                    held_out[id(trial), fold] = scores
                trial.fold_scores.append(
                    np.nan if scores is None else roc_auc(valid.targets[0], scores)
                )
                tick()

    best = halve(method, grid, len(folds), validate, rungs, progress)[0]
    if "bandwidth" not in grid:
        width = ColumnStats.of(training.sample.X).scaling().size
    model = tuning.fit(at(best.point, width), train)
    scores = [held_out[id(best), fold].astype(float) for fold in range(len(best.fold_scores))]
    _calibrate_held_out(model, tuning, scores)
    if at_edge := edges(grid, best.point):
        remarks.append(f"{' and '.join(at_edge)} at the edge of the grid")
    varied = {name: value for name, value in best.point.items() if len(grid[name]) > 1}
    curve: dict[str, list[float]] = {"k": [model.k_], "auc": [best.score]}
    return Tuned(model, best.score, varied, curve, "; ".join(remarks))
