"""The kernels by name."""

from collections.abc import Collection

from sparseauc.core.arrays import Table, is_sparse
from sparseauc.families.blend.fitter import AutoKernel
from sparseauc.families.cosines.fitter import AdaptiveKernel
from sparseauc.families.fourier.fitter import FourierKernel
from sparseauc.families.linear.fitter import LinearKernel
from sparseauc.families.tables.fitter import AdditiveKernel
from sparseauc.fitting.base import Fitter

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
