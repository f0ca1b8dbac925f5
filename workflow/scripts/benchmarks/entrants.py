"""Each model of the ranking, fitted on one thread from raw columns, with one set of settings.

Each is given the groups of a panel, and uses them wherever it validates.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import GridSearchCV

from sparseauc import Scorecard, SparseAUCClassifier, SparseAUCClassifierCV
from sparseauc.core.arrays import Frame
from sparseauc.core.splits import folds
from sparseauc.data.holdout import holdout


@dataclass(frozen=True)
class Fitted:
    """What the ranking asks of a model. Only `score` is timed."""

    score: Callable[[Frame], NDArray]
    save: Callable[[Path], object]
    count_inputs: Callable[[], int]


def _fitted(model: Scorecard | SparseAUCClassifier | SparseAUCClassifierCV) -> Fitted:
    return Fitted(model.decision_function, model.save, lambda: len(model.inputs_))


def _ours(kind: type, X: Frame, y: NDArray, groups: NDArray | None, **options: object) -> Fitted:
    return _fitted(kind(random_state=0, **options).fit(X, y, groups=groups))


def _logistic(X: Frame, y: NDArray, groups: NDArray | None) -> Fitted:
    grid = {"solver_params": [{"l2": l2} for l2 in 10.0 ** np.arange(-5, 1)]}
    search = GridSearchCV(
        SparseAUCClassifier(solver="logistic"),
        grid,
        cv=3 if groups is None else folds(y, 3, 0, groups),
    )
    return _fitted(search.fit(X, y).best_estimator_)


def _lightgbm(X: Frame, y: NDArray, groups: NDArray | None) -> Fitted:
    import lightgbm

    X = X.set_axis([f"x{j}" for j in range(X.shape[1])], axis=1)  # it refuses some punctuation
    train, valid = holdout(y, 0.2, 0) if groups is None else folds(y, 5, 0, groups)[0]
    data = lightgbm.Dataset(X.iloc[train], y[train])
    settings = {"objective": "binary", "metric": "auc", "learning_rate": 0.05, "seed": 0}
    settings |= {"early_stopping_round": 50, "num_threads": 1, "verbose": -1}
    model = lightgbm.train(settings, data, 3000, [data.create_valid(X.iloc[valid], y[valid])])
    return Fitted(
        lambda rows: np.asarray(model.predict(rows, raw_score=True, num_threads=1)),
        model.save_model,
        lambda: int(np.count_nonzero(model.feature_importance())),
    )


def _catboost(X: Frame, y: NDArray, groups: NDArray | None) -> Fitted:
    from catboost import CatBoostClassifier

    text = X.select_dtypes("category").columns.tolist()

    def filled(rows: Frame) -> Frame:  # a missing category must be a level of its own
        return rows.assign(**{c: rows[c].cat.add_categories("").fillna("") for c in text})

    model = CatBoostClassifier(thread_count=1, verbose=False, allow_writing_files=False)
    model.fit(filled(X), y.astype(int), cat_features=text)
    return Fitted(
        lambda rows: model.predict(filled(rows), "RawFormulaVal", thread_count=1),
        lambda path: model.save_model(str(path)),
        lambda: int(np.count_nonzero(model.get_feature_importance())),
    )


def _explainable_boosting(X: Frame, y: NDArray, groups: NDArray | None) -> Fitted:
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(n_jobs=1).fit(X, y)
    return Fitted(
        model.decision_function,
        lambda path: model.to_json(path, detail="minimal"),
        lambda: len({column for term in model.term_features_ for column in term}),
    )


def _optbinning(X: Frame, y: NDArray, groups: NDArray | None) -> Fitted:
    import optbinning
    from sklearn.linear_model import LogisticRegression

    text = X.select_dtypes("category").columns.tolist()
    plain = dict.fromkeys(text, object)
    best = {"iv": {"strategy": "highest", "top": 5}}
    bins = optbinning.BinningProcess(list(X), categorical_variables=text, selection_criteria=best)
    model = optbinning.Scorecard(bins, LogisticRegression())
    model.fit(X.astype(plain), y.astype(int), metric_missing="empirical")
    return Fitted(
        lambda rows: model.predict_proba(rows.astype(plain))[:, 1],
        lambda path: model.table().to_csv(path),
        lambda: model.table()["Variable"].nunique(),
    )


ENTRANTS: dict[str, Callable[[Frame, NDArray, NDArray | None], Fitted]] = {
    "auto": partial(_ours, SparseAUCClassifierCV, kernel="auto"),
    "additive": partial(_ours, SparseAUCClassifier, kernel="additive"),
    "additive-5": partial(_ours, SparseAUCClassifier, kernel="additive", max_inputs=5),
    "card-10": partial(_ours, Scorecard, k=10),
    "card-20": partial(_ours, Scorecard, k=20),
    "adaptive": partial(_ours, SparseAUCClassifierCV, kernel="adaptive"),
    "logistic": _logistic,
    "LightGBM": _lightgbm,
    "CatBoost": _catboost,
    "EBM": _explainable_boosting,
    "optbinning": _optbinning,
}
