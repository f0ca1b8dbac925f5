"""CSHT for any differentiable score, and universal perturbations of image classifiers.

Needs the `attack` extra. No other part of sparseauc imports torch.
"""

from importlib import import_module
from typing import Any

__all__ = ["CSHT", "module_score"]


def __getattr__(name: str) -> Any:
    # Loaded on first use: the workflow plans its jobs with this package, torch or no torch.
    if name not in __all__:
        raise AttributeError(f"module 'sparseauc.attack' has no attribute {name!r}")
    return getattr(import_module("sparseauc.attack.csht"), name)
