"""The kernels by name."""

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
