"""Read a saved estimator."""

from pathlib import Path

from sparseauc.errors import ArtifactError
from sparseauc.estimators.classifier import SparseAUCClassifier
from sparseauc.estimators.cross_validated import SparseAUCClassifierCV
from sparseauc.estimators.model_files import read_model

_ESTIMATORS = {kind.__name__: kind for kind in (SparseAUCClassifier, SparseAUCClassifierCV)}


def load(path: str | Path) -> SparseAUCClassifier | SparseAUCClassifierCV:
    """The estimator that `save` wrote. The file holds numbers and text, and no code."""
    content = read_model(path)
    try:
        model = _ESTIMATORS[content["estimator"]](**content["params"])
        for name in (*model._saved, "_stream"):
            setattr(model, name, content["fitted"][name])
    except (KeyError, TypeError) as error:
        raise ArtifactError(f"{path}: not a valid model: {error}") from error
    model._streamed = model._stream is not None
    return model
