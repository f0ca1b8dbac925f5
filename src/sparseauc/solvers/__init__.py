"""The methods of the papers, for rows of numbers. They need only NumPy, SciPy and numba."""

from sparseauc.core.lazy import lazy, stub_imports

HOMES = stub_imports(__file__)
__all__ = list(HOMES)
__getattr__ = lazy(__name__, HOMES)


def __dir__() -> list[str]:
    return __all__
