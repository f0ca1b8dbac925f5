"""Grid search by cross-validation with successive halving, the same for every method."""

import math
from collections import deque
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
HEADROOM = 1.25  # a winning step must be stable when it is this much greater
_NUDGE = 1e-6  # a relative change of the step, about as large as another processor's rounding
_STEADY = 0.995  # the correlation of scores that move by a tenth of their spread
# On Table 2's data, HT-SVRG's last two stages correlate by over 0.9998 at a step that settles, and
# by under 0.9989 at one that wanders.
_SETTLED = 0.999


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
    unstable: bool = False

    @property
    def diverged(self) -> bool:
        """Whether any fold diverged."""
        return any(map(math.isnan, self.fold_scores))

    @property
    def score(self) -> float:
        """The mean of the tuned measure over the folds; NaN if diverged."""
        return sum(self.fold_scores) / len(self.fold_scores)


def _ranked(trials: list[Trial]) -> list[Trial]:
    def standing(trial: Trial) -> tuple[int, int, float]:
        if trial.diverged:
            return 2, 0, 0
        return int(trial.unstable), -trial.rung, -round(trial.score, 12)

    return sorted(trials, key=standing)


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


def _are_alike(first: NDArray, second: NDArray, correlation: float) -> bool:
    first, second = first - first.mean(), second - second.mean()
    return bool(first @ second >= correlation * np.linalg.norm(first) * np.linalg.norm(second))


def _is_stable(
    method: str,
    point: Point,
    X: Matrix,
    positive: NDArray,
    split: Split,
    representation: Representation,
    seed: int,
) -> bool:
    """Whether a somewhat greater step neither diverges nor wanders at the mercy of rounding.

    A loss with a bounded gradient never overflows: past its edge of stability, it wanders. It takes
    both signs to show that. Sampling alone keeps a stochastic method's output moving, and rounding
    can sway hard thresholding to another support on which it then settles.
    """
    train, valid = split
    design = Design(X[train], positive[train], representation, point.get("bandwidth"))
    ends: list[NDArray] = []
    for factor in (HEADROOM, HEADROOM * (1 + _NUDGE)):
        solver = solver_for(method, point | {"step": factor * point["step"]}, design.problem.d)
        fits = deque(solver.trace(design.problem, seed), maxlen=2)
        if fits[-1].diverged:
            return False
        scores = [design.scores(solver, fit, X[valid]) for fit in fits]
        if not ends and len(scores) == 2 and _are_alike(scores[0], scores[1], _SETTLED):
            return True
        ends.append(scores[-1])
    return _are_alike(ends[0], ends[1], _STEADY)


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

    Where the grid offers several values of `step`, the winner is the best with a stable one.
    Pass training rows only; `splits` index into them.
    """

    def validate(trials: list[Trial], fold: int, tick: Callable[[], None]) -> None:
        _validate(method, trials, X, positive, splits[fold], representation, seed, tick, measure)

    def is_stable(point: Point) -> bool:
        return _is_stable(method, point, X, positive, splits[0], representation, seed)

    has_choice = len(grid.get("step", [])) > 1
    return halve(
        method, grid, len(splits), validate, rungs, progress, is_stable if has_choice else None
    )


def _is_as_bold(point: Point, other: Point) -> bool:
    """Whether `point` is `other`, or differs from it only by a greater step."""
    return point["step"] >= other["step"] and point | {"step": other["step"]} == other


def halve(
    method: str,
    grid: Grid,
    n_folds: int,
    validate: Callable[[list[Trial], int, Callable[[], None]], None],
    rungs: Sequence[Rung],
    progress: Callable[[str], None],
    is_stable: Callable[[Point], bool] | None = None,
) -> list[Trial]:
    """The ranked trials. `validate(trials, fold, tick)` appends one fold's score to each.

    A winner that fails `is_stable` is ranked behind all stable points, and the next in line joins
    the last rung in its place.
    """

    def climb(climbers: list[Trial], level: int) -> None:
        rung = rungs[level]
        for trial in climbers:
            if trial.budget != rung.budget:
                trial.fold_scores = []
            trial.rung, trial.budget = level, rung.budget
        for fold in range(n_folds)[: rung.folds]:
            pending = [t for t in climbers if len(t.fold_scores) == fold and not t.diverged]
            message = f"rung {level + 1}/{len(rungs)}, fold {fold + 1}, {len(pending)} points"
            validate(pending, fold, partial(progress, message))

    def best(count: int) -> list[Trial]:
        return [trial for trial in _ranked(trials)[:count] if not trial.diverged]

    trials = [Trial(point) for point in points(grid)]
    alive = trials
    for level, rung in enumerate(rungs):
        climb(alive, level)
        alive = best(max(FEWEST_SURVIVORS, math.ceil(rung.keep * len(alive))))
    while is_stable and best(1) and not (winner := best(1)[0]).unstable:
        if is_stable(winner.point):
            break
        for trial in trials:
            trial.unstable |= _is_as_bold(trial.point, winner.point)
        climb(best(FEWEST_SURVIVORS), len(rungs) - 1)
    if not best(1):
        raise InputError(f"{method}: every grid point diverged. Add smaller values of `step`.")
    return _ranked(trials)
