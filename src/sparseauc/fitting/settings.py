"""The settings of one fit, and the solver that they stand for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sparseauc.core.errors import InputError
from sparseauc.solvers.registry import make_solver, parameter_names

T = TypeVar("T")
DEFAULT_K = 128
_OWN_PARAMETERS = ("k", "ridge", "refit")


@dataclass(frozen=True)
class Settings:
    """An estimator's parameters, checked, with `random_state` turned into a seed."""

    kernel: str = "additive"
    solver: str = "greedy"
    solver_params: dict[str, Any] = field(default_factory=dict)
    refit: bool | None = None
    n_components: int = 2048
    seed: int = 0
    n_jobs: int | None = None
    k: int | None = None
    ridge: float | None = None
    bandwidth: float = 1.0
    verbose: int = 0
    gaps: str = "own"
    pairs: bool = True
    detail: Sequence[Any] = ()  # as in `Candidate`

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
        """Whether the solver can hold a model to k features."""
        return "k" in parameter_names(self.solver)

    def progress(self, steps: Iterable[T], title: str) -> Iterable[T]:
        """`steps`, with a progress bar if `verbose`."""
        if not self.verbose:
            return steps
        from tqdm.auto import tqdm

        return tqdm(steps, title, leave=False)

    def size(self, n_candidates: int) -> int:
        """How many of the candidates to keep."""
        if self.k is not None and self.k > n_candidates:
            raise InputError(f"k = {self.k} exceeds the candidates: n_features = {n_candidates}.")
        return int(self.k or min(n_candidates, DEFAULT_K))

    def other_solver(self, n_candidates: int) -> Any:
        """Any other registered method."""
        size = {"k": self.size(n_candidates)} if "k" in parameter_names(self.solver) else {}
        return make_solver(self.solver, **self.solver_params, **size)
