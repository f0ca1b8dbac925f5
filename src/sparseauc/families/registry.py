"""The kernels by name."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sparseauc.core.arrays import Table, is_sparse, sigmoid
from sparseauc.families.blend.fitter import AutoKernel
from sparseauc.families.cosines.fitter import AdaptiveKernel
from sparseauc.families.fourier.fitter import FourierKernel
from sparseauc.families.linear.fitter import LinearKernel
from sparseauc.families.tables.fitter import AdditiveKernel
from sparseauc.fitting.base import Fitter
from sparseauc.fitting.models import fit_calibrated
from sparseauc.fitting.sample import Sample
from sparseauc.fitting.settings import Settings

KERNELS: dict[str, Fitter] = {
    "linear": LinearKernel(),
    "rbf": FourierKernel(),
    "adaptive": AdaptiveKernel(),
    "additive": AdditiveKernel(),
    "auto": AutoKernel(),
}


def default_kernel(asked: Collection[str], X: Table | None = None) -> str:
    """The additive kernel, or the linear one if the parameters `asked` or the rows call for it."""
    additive, linear = (set(KERNELS[name].takes) for name in ("additive", "linear"))
    if (additive - linear) & set(asked):
        return "additive"
    is_wide = X is not None and (is_sparse(X) or X.shape[1] > X.shape[0])
    return "linear" if is_wide or (linear - additive) & set(asked) else "additive"


def pilot(sample: Sample) -> list[NDArray[np.float64]]:
    """Each target's probabilities on the rows of `sample`, by a default model of them."""
    sample = replace(sample, constraints=None)
    name = "additive" if sample.columns.levels else default_kernel((), sample.X)
    sample = sample.coded() if KERNELS[name].coded else sample
    rankers = fit_calibrated(KERNELS[name], Settings(name), sample)
    return [sigmoid(ranker.log_odds(sample.X)) for ranker in rankers]
