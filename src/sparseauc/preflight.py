"""Refusing settings that would fail a fit, before any fit starts."""

from numbers import Real

from sparseauc.errors import InputError
from sparseauc.grids import Grid
from sparseauc.solvers.base import support_size
from sparseauc.training import solver_for


def check_grid(method: str, grid: Grid, d: int) -> None:
    """Build the method's solver for `d` features at every value of every axis."""
    for name in {"bandwidth", "k_share"} & grid.keys():
        if not all(isinstance(value, Real) and float(value) > 0 for value in grid[name]):
            raise InputError(f"`{name}` must hold numbers > 0; got {grid[name]}.")
    for name in (name for name, axis in grid.items() if not axis):
        raise InputError(f"`{name}` has no values.")
    first = {name: axis[0] for name, axis in grid.items()}
    varied = [first | {name: value} for name, axis in grid.items() for value in axis]
    for point in [first, *varied]:
        support_size(getattr(solver_for(method, point, d), "k", None), d)
