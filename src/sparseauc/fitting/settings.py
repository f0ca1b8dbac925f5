"""The settings of one fit, and the features and solver that they stand for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from sparseauc.core.errors import InputError
from sparseauc.families.fourier.features import RandomFeatures
from sparseauc.families.linear.scaling import ColumnStats
from sparseauc.model.features import Features
from sparseauc.solvers.greedy import Greedy
from sparseauc.solvers.registry import make_solver, parameter_names

T = TypeVar("T")
DEFAULT_K = 128
_DIRECTIONS = 16
_OWN_PARAMETERS = ("k", "ridge", "refit")


@dataclass(frozen=True)
class Settings:
    """An estimator's parameters, checked, with `random_state` turned into a seed."""

    kernel: str
    solver: str
    solver_params: dict[str, Any]
    refit: bool | None
    n_components: int
    seed: int
    n_jobs: int | None
    k: int | None = None
    ridge: float | None = None
    bandwidth: float = 1.0
    verbose: int = 0
    cosines: int = 0  # of the auto kernel, as in `Candidate`; its `k` then bounds the tables
    share: float = 0.0

    def __post_init__(self) -> None:
        for key in _OWN_PARAMETERS:
            if key in self.solver_params and (self.is_greedy or key == "k"):
                raise InputError(f"pass `{key}` to the estimator itself, not in solver_params.")
        make_solver(self.solver, **self.solver_params)

    @property
    def is_greedy(self) -> bool:
        """Whether the solver is the moment solver."""
        return self.solver == "greedy"

    @property
    def has_k(self) -> bool:
        """Whether the model's size can be set."""
        return self.kernel == "adaptive" or "k" in parameter_names(self.solver)

    def progress(self, steps: Iterable[T], title: str) -> Iterable[T]:
        """`steps`, with a progress bar if `verbose`."""
        if not self.verbose:
            return steps
        from tqdm.auto import tqdm

        return tqdm(steps, title, leave=False)

    def fixed_features(self, stats: ColumnStats) -> Features:
        """The candidates of the linear or rbf kernel, which need no labels."""
        if self.kernel not in ("linear", "rbf"):
            raise InputError(
                f'kernel="{self.kernel}" learns its features from all the rows at once: call '
                '`fit`. Chunks and shards work with "linear" and "rbf".'
            )
        if self.kernel == "linear":
            return stats.scaling()
        return RandomFeatures.draw(stats, self.n_components, self.bandwidth, self.seed)

    def size(self, n_candidates: int) -> int:
        """How many of the candidates to keep."""
        if self.k is not None and self.k > n_candidates:
            count = "n_features" if self.kernel == "linear" else "n_components"
            raise InputError(f"k = {self.k} exceeds the candidates: {count} = {n_candidates}.")
        return int(self.k or min(n_candidates, DEFAULT_K))

    def greedy(self, n_rows: float, n_candidates: int) -> Greedy:
        """The moment solver. Its default ridge grows as the rows per feature get fewer."""
        k = self.size(n_candidates)
        # D/n suits independent columns. Wide data is never that: it spans far fewer directions than
        # it has columns, so the count is the geometric mean of D and a typical number of them.
        independent = min(n_candidates, np.sqrt(_DIRECTIONS * n_candidates))
        default = (independent if self.kernel == "linear" else k / 10) / n_rows
        ridge = float(np.clip(default, 1e-6, 10) if self.ridge is None else self.ridge)
        return Greedy(k, ridge, bool(self.refit), **self.solver_params)

    def other_solver(self, n_candidates: int) -> Any:
        """Any other registered method."""
        size = {"k": self.size(n_candidates)} if "k" in parameter_names(self.solver) else {}
        return make_solver(self.solver, **self.solver_params, **size)
