"""The rbf kernel behind the fitters' interface."""

from sparseauc.families.fourier.features import RandomFeatures
from sparseauc.families.linear.kernel import FixedKernel
from sparseauc.families.linear.scaling import ColumnStats
from sparseauc.fitting.base import SOLVING
from sparseauc.fitting.sample import Sample
from sparseauc.fitting.settings import Settings


class FourierKernel(FixedKernel):
    """Random Fourier features of all the columns."""

    takes = (*SOLVING, "bandwidth", "n_components")
    ridges = (1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0)
    bandwidths = (0.5, 1.0, 2.0)

    def candidates(self, settings: Settings, sample: Sample) -> int:
        return settings.n_components

    def features(self, settings: Settings, stats: ColumnStats) -> RandomFeatures:
        return RandomFeatures.draw(stats, settings.n_components, settings.bandwidth, settings.seed)
