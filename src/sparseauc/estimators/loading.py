"""Read a saved estimator."""

from pathlib import Path
from typing import Any

from sparseauc.estimators.classifier import SparseAUCClassifier
from sparseauc.estimators.cross_validated import SparseAUCClassifierCV
from sparseauc.estimators.scorecard import Scorecard
from sparseauc.families.linear.streaming import Stream
from sparseauc.fitting.settings import Settings
from sparseauc.model.checks import check_model, check_table
from sparseauc.model.features import require
from sparseauc.model.files import read_model, refusing_faults, with_model

_ESTIMATORS = {
    kind.__name__: kind for kind in (SparseAUCClassifier, SparseAUCClassifierCV, Scorecard)
}


def load(path: str | Path) -> SparseAUCClassifier | SparseAUCClassifierCV | Scorecard:
    """Read the estimator that `save` wrote, with this release or an earlier one.

    Parameters
    ----------
    path : str or Path
        A model file. It holds only numbers and text, so loading it runs no code.

    Returns
    -------
    SparseAUCClassifier, SparseAUCClassifierCV or Scorecard
        The fitted estimator.

    Raises
    ------
    ArtifactError
        If the file is damaged, is no model, has a newer format, or holds arrays that do not
        fit each other.

    Examples
    --------
    >>> from sparseauc import SparseAUCClassifier, load
    >>> X, y = [[0, 5], [1, 5], [2, 5], [3, 5]], [0, 0, 1, 1]
    >>> model = SparseAUCClassifier(k=1, kernel="linear").fit(X, y)
    >>> model.save("model.parquet")
    >>> load("model.parquet").predict(X).tolist()
    [0, 0, 1, 1]
    """
    content = read_model(path)
    with refusing_faults(path):
        estimator = _ESTIMATORS[content["estimator"]](**content["params"])
        fitted = with_model(content["fitted"])
        if isinstance(estimator, Scorecard):  # before format 4, its curve had the other name
            fitted.setdefault("_rule_curve", fitted.get("_input_curve"))
        state: dict[str, Any] = {name: fitted.get(name) for name in estimator._saved_attributes}
        check_model(state["model_"])
        require(isinstance(state["_settings"], Settings), "it holds no settings")
        if state["_stream"] is not None:
            require(isinstance(state["_stream"], Stream), "its stream is none")
            state["_stream"].check(state["model_"], state["_settings"])
        for name in ("cv_results_", "_input_curve", "_rule_curve"):
            check_table(state.get(name))
    estimator.__setstate__(vars(estimator) | state | {"_streamed": state["_stream"] is not None})
    return estimator
