"""CSHT for any differentiable score, and universal perturbations of image classifiers.

The public names need the `attack` extra. The package itself imports without it, so that the
workflow can plan its jobs. No other part of sparseauc imports torch.
"""

from sparseauc.core.lazy import lazy, stub_imports

HOMES = stub_imports(__file__)
__all__ = list(HOMES)
__getattr__ = lazy(__name__, HOMES)


def __dir__() -> list[str]:
    return __all__
