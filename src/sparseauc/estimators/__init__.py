"""scikit-learn's face on a fitted model."""

from sparseauc import HOMES as _PUBLIC
from sparseauc.core.lazy import lazy

__all__ = ["ColumnStats", "SparseAUCClassifier", "SparseAUCClassifierCV", "load"]
HOMES = {name: _PUBLIC[name] for name in __all__}
__getattr__ = lazy(__name__, HOMES)
