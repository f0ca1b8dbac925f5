"""Small models that rank rare positives well."""

from sparseauc.core.lazy import lazy

__version__ = "0.2.0"

HOMES = {
    "ArtifactError": "core.errors",
    "ColumnStats": "families.linear.scaling",
    "DataWarning": "core.errors",
    "Evaluation": "evaluation.result",
    "InputError": "core.errors",
    "Scorecard": "estimators.scorecard",
    "SparseAUCClassifier": "estimators.classifier",
    "SparseAUCClassifierCV": "estimators.cross_validated",
    "class_moments": "moments",
    "describe": "model.description",
    "evaluate": "evaluation.evaluate",
    "load": "estimators.loading",
    "predictions": "estimators.predictions",
    "read_dataset": "data.reading",
    "roc_auc": "core.auc",
    "scoring_batches": "model.batches",
}
__all__ = list(HOMES)
__getattr__ = lazy(__name__, HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
