# The public names. Editors read this file, and `__init__.py` imports each name on first use.
from sparseauc.estimators.classifier import SparseAUCClassifier as SparseAUCClassifier
from sparseauc.estimators.cross_validated import SparseAUCClassifierCV as SparseAUCClassifierCV
from sparseauc.estimators.loading import load as load
from sparseauc.families.linear.scaling import ColumnStats as ColumnStats
