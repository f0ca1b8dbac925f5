"""The kernels by name."""

from sparseauc.families.blend.fitter import AutoKernel
from sparseauc.families.cosines.fitter import AdaptiveKernel
from sparseauc.families.fourier.fitter import FourierKernel
from sparseauc.families.linear.fitter import LinearKernel
from sparseauc.families.tables.fitter import AdditiveKernel
from sparseauc.fitting.base import Fitter
from sparseauc.fitting.sample import Sample
from sparseauc.fitting.settings import Settings
from sparseauc.model.ranker import Ranker

KERNELS: dict[str, Fitter] = {
    "linear": LinearKernel(),
    "rbf": FourierKernel(),
    "adaptive": AdaptiveKernel(),
    "additive": AdditiveKernel(),
    "auto": AutoKernel(),
}


def fit_rankers(settings: Settings, sample: Sample) -> list[Ranker]:
    """A ranker for each target, by the kernel that `settings` names."""
    return KERNELS[settings.kernel].fit(settings, sample)
