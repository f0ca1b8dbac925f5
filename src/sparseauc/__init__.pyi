# The public names. Editors read this file, and `__init__.py` imports each name on first use.
from sparseauc.core.auc import roc_auc as roc_auc
from sparseauc.core.errors import ArtifactError as ArtifactError
from sparseauc.core.errors import DataWarning as DataWarning
from sparseauc.core.errors import InputError as InputError
from sparseauc.data.reading import read_dataset as read_dataset
from sparseauc.estimators.classifier import SparseAUCClassifier as SparseAUCClassifier
from sparseauc.estimators.cross_validated import SparseAUCClassifierCV as SparseAUCClassifierCV
from sparseauc.estimators.loading import load as load
from sparseauc.estimators.predictions import predictions as predictions
from sparseauc.estimators.scorecard import Scorecard as Scorecard
from sparseauc.evaluation.evaluate import evaluate as evaluate
from sparseauc.evaluation.result import Evaluation as Evaluation
from sparseauc.families.linear.scaling import ColumnStats as ColumnStats
from sparseauc.model.batches import scoring_batches as scoring_batches
from sparseauc.model.description import describe as describe
from sparseauc.moments import class_moments as class_moments

__version__: str
