"""Small, readable models that rank rare positives well."""

from sparseauc.core.lazy import lazy, stub_imports

__version__ = "0.3.0"

HOMES = stub_imports(__file__)
__all__ = list(HOMES)
__getattr__ = lazy(__name__, HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
