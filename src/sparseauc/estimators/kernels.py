"""What the two estimators with a `kernel` share: choosing it, and fitting it."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Table
from sparseauc.core.errors import DataWarning, InputError, silenced
from sparseauc.estimators.base import BaseSparseAUC
from sparseauc.estimators.training import CONSTRAINTS
from sparseauc.families.registry import KERNELS, default_kernel
from sparseauc.fitting.base import Fitted
from sparseauc.fitting.models import (
    calibrated,
    fit_calibrated,
    fit_validated,
    judged_as_given,
    judged_in_place,
    left_out_reference,
    may_overfit,
)
from sparseauc.fitting.search import Choices
from sparseauc.fitting.settings import Settings
from sparseauc.fitting.training import Training
from sparseauc.model.ranker import Ranker

_KERNEL_PARAMETERS = {name for fitter in KERNELS.values() for name in fitter.takes}


class KernelEstimator(BaseSparseAUC):
    """An estimator of any of the families in `KERNELS`."""

    k: Any
    kernel: str | None
    solver: str
    solver_params: dict[str, Any] | None
    ridge: Any
    refit: bool | None
    bandwidth: Any
    n_components: int
    gaps: str
    pairs: bool
    verbose: int

    @property
    def kernel_(self) -> str:
        """The kernel that was used."""
        self._fitted()
        return self._settings.kernel

    def _settings_for(
        self, X: Table | None = None, kernel: str | None = None, **hyperparameters: Any
    ) -> Settings:
        """Check the parameters. The kernel is the user's, or else `kernel`, or else X's default."""
        asked = [name for name in self._given() if name in _KERNEL_PARAMETERS]
        if self.n_components == 1:  # scikit-learn's checks set that on any estimator that has it
            asked.remove("n_components")
        kernel = self.kernel or kernel or default_kernel(asked, X)
        settings = Settings(
            kernel=kernel,
            solver=self.solver,
            solver_params=dict(self.solver_params or {}),
            refit=None if self.refit is None else bool(self.refit),
            n_components=self.n_components,
            seed=self._seed(),
            n_jobs=self.n_jobs,
            verbose=int(self.verbose),
            gaps=self.gaps,
            pairs=bool(self.pairs),
            **hyperparameters,
        )
        for name in asked:
            if name not in KERNELS[kernel].takes:
                able = ", ".join(repr(k) for k, fitter in KERNELS.items() if name in fitter.takes)
                verb = "cannot promise" if name in CONSTRAINTS else "does not use"
                raise InputError(f"kernel={kernel!r} {verb} `{name}`, which is for {able}.")
            if name in ("required", "monotonic_cst") and not settings.is_greedy:
                raise InputError(f"solver {self.solver!r} cannot promise `{name}`; 'greedy' can.")
        KERNELS[kernel].check(settings)
        return settings

    def _fit_as_given(self, settings: Settings, training: Training) -> Self:
        """Fit with these settings, validating only those that the kernel cannot choose itself."""
        fitter, sample, stream = KERNELS[settings.kernel], training.sample, None
        can_validate = settings.is_greedy and training.can_validate
        needs_ridge = settings.ridge is None and not fitter.knows_ridge(settings, sample)
        is_open = not fitter.calibrates and (settings.k is None or needs_ridge)
        if fitter.needs_validation or (self.kernel is None and is_open and can_validate):
            given: Any = (
                settings.k,
                settings.ridge,
                None if settings.bandwidth == 1 else settings.bandwidth,
            )
            choices = Choices(None, *(None if value is None else [value] for value in given))
            folds = training.folds(None, self._fold_seed(settings))
            validated = fit_validated(
                fitter, replace(settings, k=None, ridge=None), sample, folds, choices, False
            )
            return self._set_model(
                self._finished(training, validated.rankers, validated.held_out), validated.settings
            )
        if sample.constraints is None and fitter.keeps_stream(settings, sample):
            stream = (
                fitter.fixed(settings)
                .new_stream(settings, sample)
                .extended(settings, sample, whole=True)
            )
            uncalibrated = enumerate(stream.rankers(settings))
            fits = [calibrated(Fitted(r), sample, at, self.n_jobs) for at, r in uncalibrated]
        else:
            fits = fit_calibrated(fitter, settings, sample)
        model = self._finished(training, *self._judged(settings, training, fits))
        return self._set_model(model, settings, stream)

    def _judged(
        self, settings: Settings, training: Training, fits: list[Fitted]
    ) -> tuple[list[Ranker], dict[str, float] | None]:
        """Calibrate the rankers for new rows. With two classes, also give a reference AUC."""
        fitter, sample = KERNELS[settings.kernel], training.sample
        rankers, is_binary = [fit.ranker for fit in fits], len(fits) == 1
        if not training.can_validate or not (is_binary or settings.is_greedy):
            return rankers, None
        is_doubtful = (
            not training.is_independent
            or rankers[0].solver is not None  # trees and kernel machines can memorise any rows
            or any(may_overfit(fitter, fit, sample, target) for target, fit in enumerate(fits))
        )
        if not is_doubtful:
            return rankers, left_out_reference(fitter, fits[0], sample) if is_binary else None
        try:
            with silenced(DataWarning):  # the user asked for no folds
                deal = training.folds_of_places if fits[0].scores_from else training.folds
                folds = deal(3, self._fold_seed(settings))
            if fits[0].scores_from:
                judged = judged_in_place(fits, folds)
            else:
                judged = judged_as_given(fitter, settings, folds)
        except InputError:
            return rankers, None  # rows and settings that allow a fit need not allow its folds
        rankers = [
            judged[target].applied(ranker, sample, target) for target, ranker in enumerate(rankers)
        ]
        return rankers, judged[0].summary if is_binary else None

    def _fold_seed(self, settings: Settings) -> int:
        """The seed of the folds. It is fixed without `random_state`, so that fits repeat."""
        return 0 if self.random_state is None else settings.seed

    def _linear_form(self) -> tuple[NDArray, NDArray]:
        rankers = self._fitted().rankers
        if rankers[0].solver is not None:
            raise AttributeError(f"{rankers[0].solver} is not a weighted sum of features")
        forms = [r.features.raw_weights(r.weights, self.model_.schema.width) for r in rankers]
        if None in forms:
            raise AttributeError(
                "only linear models have `coef_` and `intercept_`. See `tables_`, `explain` or "
                "`feature_importances_`, or fit with kernel='linear' and, on counts of words, "
                "refit=False."
            )
        coef, constants = map(np.array, zip(*forms, strict=True))
        slopes, offsets = self.model_.affine(self.threshold)
        sign = -1 if self.model_.flipped else 1
        return sign * coef * slopes[:, None], sign * (constants * slopes + offsets)

    @property
    def coef_(self) -> NDArray[np.float64]:
        """A linear model's weights of the raw columns: one row, or one for each of 3+ classes."""
        return self._linear_form()[0]

    @property
    def intercept_(self) -> NDArray[np.float64]:
        """The constant that, with `coef_`, gives a linear model's `decision_function`."""
        return self._linear_form()[1]

    @property
    def path_(self) -> dict[str, Any] | list[dict[str, Any]]:
        """The "feature" that "greedy" added at each step, and the "loss" after it.

        Until the model is saved, the path also has the "weights" at each size.
        """
        if self.model_.rankers[0].losses is None:
            raise AttributeError(
                "only solver='greedy' on a linear, rbf or adaptive kernel has a path, and on "
                "documents only with refit=False."
            )

        def path(ranker: Ranker, columns: list[str]) -> dict[str, Any]:
            steps = {"feature": ranker.features.names(columns), "loss": ranker.losses}
            return steps if ranker.path is None else steps | {"weights": ranker.path}

        return self._per_class(path)
