"""The scikit-learn estimators."""

from sparseauc.core.lazy import lazy, stub_imports

HOMES = stub_imports(__file__)
__all__ = list(HOMES)
__getattr__ = lazy(__name__, HOMES)


def __dir__() -> list[str]:
    return __all__
