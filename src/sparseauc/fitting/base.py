"""The interface of every kernel's fitter."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from math import log
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.errors import InputError
from sparseauc.fitting.sample import Fold, Sample
from sparseauc.fitting.search import Candidate, Choices, Trials
from sparseauc.fitting.settings import Settings
from sparseauc.model.ranker import Ranker

SOLVING = ("solver", "solver_params", "ridge", "refit")
BUDGETS = ("max_inputs", "required", "input_costs")


class Fitted(NamedTuple):
    """A ranker, and what its fit can tell of rows that it has not seen.

    Attributes
    ----------
    ranker : Ranker
    left_out : ndarray, optional
        The log-odds that it would give each training row had it not seen that row.
    scores_from : callable, optional
        Repeats the fit on a part of the rows from `Training.folds_of_places`, with no work that
        the labels do not affect, and gives the raw scores of all the rows.
    scores : ndarray, optional
        The raw scores of the training rows, if they are known already.
    """

    ranker: Ranker
    left_out: NDArray[np.float64] | None = None
    scores_from: Callable[[Sample], NDArray[np.float64]] | None = None
    scores: NDArray[np.float64] | None = None

    def log_odds(self, sample: Sample) -> NDArray[np.float64]:
        """Those of the `sample` that it was fitted on."""
        if self.scores is None:
            return self.ranker.log_odds(sample.X)
        return self.ranker.calibration.slope * self.scores + self.ranker.calibration.intercept


class Fitter(ABC):
    """One kernel: how it fits, how it validates, and what it can promise.

    A fitter honours a sample's `required` columns and `signs`. It may read every column that it
    is given, since `fitting.budgets` has already held them to the budget.
    """

    coded: ClassVar[bool] = False  # whether a category is one column of codes, not one a level
    # Whether scores are log-odds but for the intercept that `fit` gives.
    calibrates: ClassVar[bool] = False
    takes: ClassVar[tuple[str, ...]] = ()  # the optional parameters that it has a use for
    freedom: ClassVar[float] = 1.0  # about how many numbers it fits for each feature
    orders: ClassVar[bool] = False  # whether an ordered category can be monotone
    needs_validation: ClassVar[bool] = False

    def check(self, settings: Settings) -> None:  # noqa: B027
        """Refuse settings that do not go together."""

    def warn(self, settings: Settings, sample: Sample) -> None:  # noqa: B027
        """Warn of anything in the rows that the kernel handles badly."""

    def sure_gain(self, k: int, width: int) -> float:
        """Ten times the log likelihood that `k` features, chosen from noise, gain in training."""
        return 5 * self.freedom * k * (1 + 2 * log(max(width / k, 1)))

    def knows_ridge(self, settings: Settings, sample: Sample) -> bool:
        """Whether its default ridge serves these rows as well as validation would."""
        return False

    def streams(self, solver: str, refit: bool | None) -> bool:
        """Whether it can learn from chunks of rows with this solver."""
        return False

    def keeps_stream(self, settings: Settings, sample: Sample) -> bool:
        """Whether `fit` should keep the state from which `partial_fit` can go on."""
        return False

    @abstractmethod
    def fit(self, settings: Settings, sample: Sample) -> list[Ranker]:
        """A ranker for each of the sample's targets."""

    def fit_left_out(self, settings: Settings, sample: Sample) -> list[Fitted]:
        """`fit`, with the rows' log-odds without their own labels if the kernel can tell them."""
        return [Fitted(ranker) for ranker in self.fit(settings, sample)]

    @abstractmethod
    def search(
        self, settings: Settings, sample: Sample, folds: list[Fold], choices: Choices
    ) -> Trials:
        """Validate the user's `choices`, or else the kernel's own, on the folds of `sample`."""

    def settled(self, settings: Settings, sample: Sample, candidate: Candidate) -> Settings:
        """The settings with which `fit` makes a model of `sample` like `candidate`."""
        k, ridge, bandwidth, detail, _ = candidate
        return replace(settings, k=k, ridge=ridge, bandwidth=bandwidth or 1.0, detail=detail)

    def fixed(self, settings: Settings) -> Any:
        """This fitter, if its candidate features need no labels, as chunks and shards require."""
        raise InputError(
            f'kernel="{settings.kernel}" learns its features from all the rows at once: call '
            '`fit`. Chunks and shards work with "linear" and "rbf".'
        )

    def input_order(self, settings: Settings, sample: Sample, target: int) -> list[int]:
        """Raw columns within the sample's budget: the required ones, then the most useful first."""
        raise InputError(f"kernel={settings.kernel!r} reads every column.")
