"""One model's test scores, size and times on the folds of one table."""

import math
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from entrants import ENTRANTS
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GroupKFold, StratifiedKFold

from sparseauc.core.arrays import Frame
from sparseauc.core.auc import roc_auc
from sparseauc.core.splits import Split, capped_rows

_TESTED_POSITIVES = 400
_SLOW_TO_FIT = ("CatBoost", "EBM")  # and with nothing to compile


def tested_folds(positive: NDArray[np.bool_], groups: NDArray | None = None) -> list[Split]:
    """As many of three folds as it takes to test on 400 positives; all three, by group, of a panel.

    They are scikit-learn's, so that any other model can be put on the same rows.
    """
    if groups is not None:
        return list(GroupKFold(3, shuffle=True, random_state=0).split(positive, positive, groups))
    folds = list(StratifiedKFold(3, shuffle=True, random_state=0).split(positive, positive))
    return folds[: math.ceil(3 * _TESTED_POSITIVES / positive.sum())]


def measure(
    method: str, X: Frame, positive: NDArray[np.bool_], groups: NDArray | None = None
) -> Iterator[dict[str, float]]:
    """A record for each tested fold. Times are CPU seconds, without loading any code."""
    fit, folds = ENTRANTS[method], tested_folds(positive, groups)
    if method not in _SLOW_TO_FIT:
        few = folds[0][0][capped_rows(positive[folds[0][0]], 300, 30, 0)]
        fit(X.iloc[few], positive[few], None)
    for fold, (train, test) in enumerate(folds):
        rows, unseen, started = X.iloc[train], X.iloc[test], time.process_time()
        model = fit(rows, positive[train], None if groups is None else groups[train])
        fitted = time.process_time()
        scores = model.score(unseen)
        warm = time.process_time()
        model.score(unseen)
        scored = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            model.save(Path(folder, "model"))
            size = Path(folder, "model").stat().st_size
        yield {
            "fold": fold,
            "auc": roc_auc(positive[test], scores),
            "average_precision": average_precision_score(positive[test], scores),
            "inputs": model.count_inputs(),
            "bytes": size,
            "fit_seconds": fitted - started,
            "score_us_per_row": 1e6 * (scored - warm) / test.size,
        }
