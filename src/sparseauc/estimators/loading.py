"""Read a saved estimator."""

from pathlib import Path

from sparseauc.core.errors import ArtifactError
from sparseauc.estimators.classifier import SparseAUCClassifier
from sparseauc.estimators.cross_validated import SparseAUCClassifierCV
from sparseauc.estimators.model_checks import check_model, check_table
from sparseauc.model.files import FAULTS, read_model
from sparseauc.model.model import Model

_ESTIMATORS = {kind.__name__: kind for kind in (SparseAUCClassifier, SparseAUCClassifierCV)}


def load(path: str | Path) -> SparseAUCClassifier | SparseAUCClassifierCV:
    """Read the estimator that `save` wrote, with this release or an earlier one.

    Parameters
    ----------
    path : str or Path
        The file holds numbers and text, and no code.

    Returns
    -------
    SparseAUCClassifier or SparseAUCClassifierCV

    Raises
    ------
    ArtifactError
        If the file is damaged, is no model, has a newer format, or holds arrays that do not
        fit each other.
    """
    content = read_model(path)
    try:
        estimator, fitted = (
            _ESTIMATORS[content["estimator"]](**content["params"]),
            content["fitted"],
        )
        if "_rankers" in fitted:  # format 1
            model = Model(fitted["_encoding"], fitted["classes_"], fitted["_rankers"])
            fitted |= {"model_": model, "_input_curve": None}
        state = {name: fitted[name] for name in estimator.saved_attributes}
        check_model(state["model_"], state["_settings"], state["_stream"])
        for name in ("cv_results_", "_input_curve"):
            check_table(state.get(name))
    except FAULTS as error:
        raise ArtifactError(f"{path}: not a valid model: {error}") from error
    estimator.__setstate__(vars(estimator) | state | {"_streamed": state["_stream"] is not None})
    return estimator
