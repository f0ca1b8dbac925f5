"""The papers' methods, one to a file. They need NumPy, SciPy and numba, and load on first use."""

from sparseauc.core.lazy import lazy
from sparseauc.solvers.registry import BUILT_IN

HOMES = {
    name: f"solvers.{module}"
    for module, names in [
        ("base", "Fit Solver StreamingSolver"),
        ("composition", "Composition"),
        ("problem", "Problem"),
        ("registry", "make_solver method_names parameter_names register solver_class"),
        *(place.split(":") for place in BUILT_IN.values()),
    ]
    for name in names.split()
}
__all__ = list(HOMES)
__getattr__ = lazy(__name__, HOMES)


def __dir__() -> list[str]:
    return __all__
