"""Grid search by cross-validation with successive halving, the same for every method."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.auc import roc_auc
from sparseauc.core.errors import InputError
from sparseauc.core.splits import Split
from sparseauc.experiments.design import Design, Representation, solver_for
from sparseauc.experiments.grids import Grid, Point, points
from sparseauc.experiments.measures import Measure

FEWEST_SURVIVORS = 3


@dataclass(frozen=True)
class Rung:
    """A round of halving: how many folds, what share of the passes, and what share moves on."""

    folds: int | None = None  # None is all of them
    budget: float = 1.0
    keep: float = 1.0


@dataclass
class Trial:
    """A grid point with the scores of the last rung that it reached."""

    point: Point
    rung: int = 0
    budget: float = 0.0
    fold_scores: list[float] = field(default_factory=list)

    @property
    def diverged(self) -> bool:
        """Whether any fold diverged."""
        return any(map(math.isnan, self.fold_scores))

    @property
    def score(self) -> float:
        """The mean of the tuned measure over the folds; NaN if diverged."""
        return sum(self.fold_scores) / len(self.fold_scores)


def _ranked(trials: list[Trial]) -> list[Trial]:
    return sorted(
        trials, key=lambda t: (1, 0, 0) if t.diverged else (0, -t.rung, -round(t.score, 12))
    )


def _validate(
    method: str,
    trials: list[Trial],
    X: Matrix,
    positive: NDArray,
    split: Split,
    representation: Representation,
    seed: int,
    tick: Callable[[], None],
    measure: Measure,
) -> None:
    """Append one fold's score to each trial, building the features once per bandwidth."""
    train, valid = split
    for bandwidth in dict.fromkeys(trial.point.get("bandwidth") for trial in trials):
        design = Design(X[train], positive[train], representation, bandwidth)
        features = design.transform(X[valid])
        for trial in trials:
            if trial.point.get("bandwidth") == bandwidth:
                solver = solver_for(method, trial.point, design.problem.d, trial.budget)
                fit = solver.fit(design.problem, seed)
                score = (
                    math.nan
                    if fit.diverged
                    else measure(positive[valid], solver.scores(fit, features))
                )
                trial.fold_scores.append(score)
                tick()
        del design, features  # before the next pair is built


def tune(
    method: str,
    grid: Grid,
    X: Matrix,
    positive: NDArray[np.bool_],
    splits: Sequence[Split],
    representation: Representation,
    rungs: Sequence[Rung] = (Rung(),),
    seed: int = 0,
    progress: Callable[[str], None] = lambda message: None,
    measure: Measure = roc_auc,
) -> list[Trial]:
    """Every grid point's trial, the winner first and the diverged last.

    Pass training rows only; `splits` index into them.
    """

    def validate(trials: list[Trial], fold: int, tick: Callable[[], None]) -> None:
        _validate(method, trials, X, positive, splits[fold], representation, seed, tick, measure)

    return halve(method, grid, len(splits), validate, rungs, progress)


def halve(
    method: str,
    grid: Grid,
    n_folds: int,
    validate: Callable[[list[Trial], int, Callable[[], None]], None],
    rungs: Sequence[Rung],
    progress: Callable[[str], None],
) -> list[Trial]:
    """The ranked trials. `validate(trials, fold, tick)` appends one fold's score to each."""
    trials = [Trial(point) for point in points(grid)]
    alive = trials
    for level, rung in enumerate(rungs):
        for trial in alive:
            if trial.budget != rung.budget:
                trial.fold_scores = []
            trial.rung, trial.budget = level, rung.budget
        for fold in range(n_folds)[: rung.folds]:
            pending = [t for t in alive if len(t.fold_scores) == fold and not t.diverged]
            message = f"rung {level + 1}/{len(rungs)}, fold {fold + 1}, {len(pending)} points"
            validate(pending, fold, partial(progress, message))
        keep = max(FEWEST_SURVIVORS, math.ceil(rung.keep * len(alive)))
        alive = [trial for trial in _ranked(trials)[:keep] if not trial.diverged]
    if not alive:
        raise InputError(f"{method}: every grid point diverged. Add smaller values of `step`.")
    return _ranked(trials)
