"""Small models that rank rare positives well."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use: a workflow job should not pay for scikit-learn's import.
_EXPORTS = {
    "InputError": "sparseauc.errors",
    "SparseAUCClassifier": "sparseauc.estimators",
    "SparseAUCClassifierCV": "sparseauc.estimators",
    "load": "sparseauc.estimators",
    "read_dataset": "sparseauc.data.reading",
    "roc_auc": "sparseauc.metrics",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'sparseauc' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
