"""One method on one train/test split: tune on the training rows, fit, then score the test rows."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.auc import roc_auc
from sparseauc.core.errors import InputError
from sparseauc.core.splits import capped_rows, folds
from sparseauc.experiments.datasets.prepared import Prepared, Run
from sparseauc.experiments.design import Design, Representation, solver_for
from sparseauc.experiments.grids import Grid, Point, edges
from sparseauc.experiments.halving import Rung, tune
from sparseauc.experiments.measures import RANKING_MEASURES
from sparseauc.experiments.protocol import READ_8_BITS, Section, fourier_size
from sparseauc.families.fourier.maps import FourierMap
from sparseauc.solvers.base import Fit
from sparseauc.solvers.problem import Problem

Record = dict[str, Any]
Progress = Callable[[str], None]
_BACKWARDS = 0.4  # a training AUC that a sample of a weak model's rows would not give
SELECTED = 1e-3  # the SHT-AUC paper's cut-off for methods whose weights are never exactly zero


def support_recovery(coef: NDArray, truth: list[int], exact: bool) -> Record:
    """How well the selected features match the true ones.

    The paper's cut-off depends on the weights' scale, which AUC ignores. `top_f1` does not.
    """
    selected = np.flatnonzero(np.abs(coef) > (0 if exact else SELECTED))
    hits, true = np.isin(selected, truth).sum().item(), len(set(truth))
    largest = np.argsort(-np.abs(coef), kind="stable")[: min(true, np.count_nonzero(coef))]
    return {
        "top_f1": 2 * np.isin(largest, truth).sum().item() / (largest.size + true),
        "found": np.intersect1d(selected, truth).tolist(),
        "precision": hits / max(1, selected.size),
        "recall": hits / true,
        "f1": 2 * hits / (selected.size + true),
        "jaccard": hits / (selected.size + true - hits),
    }


@dataclass(frozen=True)
class Task:
    """A method and a split. `fourier` and `feature_map` are None for a method on the inputs.

    Without `may_round`, no method's Fourier features are held in 8 bits.
    """

    method: str
    data: Prepared
    run: Run
    scaling: list[str]
    fourier: Section | None = None
    feature_map: FourierMap | None = None
    may_round: bool = True

    @property
    def solver_seed(self) -> int:
        """Distinct for each fold of each seed."""
        return 1000 * self.run.seed + self.run.fold

    def representation(self, n_train: int) -> Representation:
        """The features for a fit on `n_train` rows."""
        if self.fourier is None or self.feature_map is None:
            return Representation(self.scaling)
        drawn = self.feature_map.head(fourier_size(self.fourier, n_train))
        return Representation(self.scaling, drawn, self.may_round and self.method in READ_8_BITS)

    def design(self, point: Point) -> Design:
        """The features of all training rows."""
        train = self.run.train
        representation = self.representation(train.size)
        return Design(
            self.data.X[train], self.data.positive[train], representation, point.get("bandwidth")
        )

    def tune(self, grid: Grid, tuning: Section, progress: Progress) -> list[Record]:
        """A record per grid point, best first. Only training rows are read."""
        train, n_folds = self.run.train, tuning["folds"]
        rows = train[
            capped_rows(self.data.positive[train], tuning["max_rows"], n_folds, self.solver_seed)
        ]
        positive = self.data.positive[rows]
        splits = folds(positive, n_folds, self.solver_seed)
        representation = self.representation(splits[0][0].size)
        searched = grid
        if "k" in grid and self.fourier and representation.fourier:
            # D shrinks with the rows, so a fixed k keeps its share of D.
            shrink = representation.fourier.phases.size / fourier_size(self.fourier, train.size)
            searched = grid | {"k": [max(1, int(k * shrink)) for k in grid["k"]]}
        small = rows.size <= tuning["exhaustive_rows"]
        rungs = [Rung()] if small else [Rung(**rung) for rung in tuning["rungs"]]
        measure = tuning.get("measure", "auc")
        trials = tune(
            self.method,
            searched,
            self.data.X[rows],
            positive,
            splits,
            representation,
            rungs,
            self.solver_seed,
            progress,
            RANKING_MEASURES[measure],
        )
        records = []
        for rank, trial in enumerate(trials):
            point = trial.point
            if "k" in point:
                point = point | {"k": grid["k"][searched["k"].index(point["k"])]}
            records.append(
                {
                    "seed": self.run.seed,
                    "fold": self.run.fold,
                    "rank": rank,
                    "params": json.dumps(point),
                    f"validation_{measure}": trial.score,
                    "diverged": trial.diverged,
                    "unstable": trial.unstable,
                    "folds": len(trial.fold_scores),
                    "budget": float(trial.budget),
                    "rows": rows.size,
                    "edge": ",".join(edges(grid, point)),
                }
            )
        return records

    def measure(self, fit: Fit, scores: NDArray | None, point: Point) -> Record:
        """Test measures (NaN without scores), sparsity, and recovery of any known features."""
        labels = self.data.positive[self.run.test]
        record = {
            "method": self.method,
            "seed": self.run.seed,
            "fold": self.run.fold,
            **{
                name: math.nan if scores is None else measure(labels, scores)
                for name, measure in RANKING_MEASURES.items()
            },
            "nonzeros": int(np.count_nonzero(fit.coef)),
            "features": fit.coef.size,
        }
        if self.data.about.get("support") and self.fourier is None:
            exact = "k" in point or "k_share" in point
            record |= support_recovery(fit.coef, self.data.about["support"], exact)
        return record

    def warm_up(self, problem: Problem, point: Point) -> None:
        """Make a tiny fit, so that loading the compiled kernels is not timed with the next."""
        few = capped_rows(problem.positive, 60, 10, 0)
        solver_for(self.method, point, problem.d, 0.0).fit(problem.take(few))

    def _fit(self, design: Design, point: Point, progress: Progress) -> tuple[Any, Fit, float]:
        problem = design.problem
        self.warm_up(problem, point)
        solver, started = solver_for(self.method, point, problem.d), time.process_time()
        total = f"/{getattr(solver, solver.budget)} {solver.budget}" if solver.budget else ""
        for done, fit in enumerate(solver.trace(problem, self.solver_seed), 1):  # noqa: B007
            progress(f"{done}{total}")
        return solver, fit, time.process_time() - started

    def _ranks_backwards(self, design: Design, solver: Any, fit: Fit) -> bool:
        """Whether a fit ranks its own training rows clearly worse than chance.

        A short run can explode without overflowing. Its sign then flips at each step, so it may
        validate well and still end the wrong way round on all the rows.
        """
        rows = self.run.train[capped_rows(self.data.positive[self.run.train], 1000, 100, 0)]
        scores = design.scores(solver, fit, self.data.X[rows])
        return roc_auc(self.data.positive[rows], scores) < _BACKWARDS

    def solve(self, trials: list[Record], progress: Progress) -> Record:
        """Fit the best grid point that does not diverge on all training rows, and test it."""
        candidates = [trial for trial in trials if not trial["diverged"]]
        for trial in candidates:
            point = json.loads(trial["params"])
            design = self.design(point)
            solver, fit, seconds = self._fit(design, point, progress)
            is_last = trial is candidates[-1]
            if not fit.diverged and (is_last or not self._ranks_backwards(design, solver, fit)):
                break
            design = None  # type: ignore[assignment]  # freed before the next is built
        else:
            raise InputError(f"{self.method}: every grid point diverged on the full training set.")
        rows, started = self.data.X[self.run.test], time.process_time()
        scores = design.scores(solver, fit, rows)
        scoring = time.process_time() - started
        record = self.measure(fit, scores, point)
        if "generator" in self.data.about:
            fresh, positive = self.data.fresh_draw()
            record["fresh_auc"] = roc_auc(positive, design.scores(solver, fit, fresh))
        # A stored weight is a float32, with a frequency and a phase or else an int32 column.
        stored = 4 * record["nonzeros"] * (2 + (rows.shape[1] if self.fourier else 0))
        return record | {
            "fit_seconds": seconds,
            "score_seconds": scoring,
            "epochs": float(fit.epochs),
            "size": int(fit.auxiliary["size"][0])
            if "size" in fit.auxiliary
            else record["nonzeros"],
            "bytes": fit.auxiliary["model"].nbytes if "model" in fit.auxiliary else stored,
            **{key: trial[key] for key in ("params", "rank", "edge")},
            **{key: value for key, value in trial.items() if key.startswith("validation_")},
            "unstable_points": sum(other["unstable"] for other in trials),
            "scores": scores,
        }
