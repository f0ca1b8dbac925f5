"""Refuse settings that would fail a fit, before any fit starts."""

from numbers import Real
from typing import Any

from job import run

from sparseauc.artifacts import read_metadata, write_table
from sparseauc.errors import InputError
from sparseauc.grids import Grid
from sparseauc.protocol import fourier_size, uses_fourier
from sparseauc.solvers.base import support_size
from sparseauc.training import solver_for


def check_grid(method: str, grid: Grid, d: int) -> None:
    first = {name: axis[0] for name, axis in grid.items()}
    for name in {"bandwidth", "k_share"} & grid.keys():
        if not all(isinstance(value, Real) and float(value) > 0 for value in grid[name]):
            raise InputError(f"`{name}` must hold numbers > 0; got {grid[name]}.")
    for point in [first, *(first | {name: value} for name, axis in grid.items() for value in axis)]:
        support_size(getattr(solver_for(method, point, d), "k", None), d)


def main(job: Any) -> None:
    settings, checked = job.params.settings, []
    for data, splits in zip(job.input.data, job.input.splits, strict=True):
        about = read_metadata(data)["about"]
        if about["sparse"] and set(settings["scaling"]) - {"unit"}:
            raise InputError(
                f"config key `scaling`: {about['dataset']} is sparse; use [unit] or []."
            )
        size = fourier_size(settings["fourier"], min(read_metadata(splits)["n_train"]))
        for method, grid in job.params.grids.items():
            try:
                check_grid(
                    method, grid, size if uses_fourier(settings, method) else about["features"]
                )
            except InputError as error:
                raise InputError(
                    f"config key `grids.{method}`, on {about['dataset']}: {error}"
                ) from error
        checked.append(about["dataset"])
    write_table({"dataset": checked}, job.output[0], grids=job.params.grids)


run(main, globals())
