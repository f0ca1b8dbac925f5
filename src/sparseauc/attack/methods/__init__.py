"""Ways to find a universal perturbation, by the name that `algorithm` takes in the config."""

from sparseauc.attack.methods.auc import AnchoredCSHT, Exact, PaperCSHT
from sparseauc.attack.methods.base import Attack, Noise
from sparseauc.attack.methods.nag import NAG
from sparseauc.attack.methods.uap import DominantFeature, HighPass

ALGORITHMS: dict[str, type[Attack]] = {
    "csht": PaperCSHT,
    "exact": Exact,
    "anchored-csht": AnchoredCSHT,
    "df-uap": DominantFeature,
    "hp-uap": HighPass,
    "nag": NAG,
    "noise": Noise,
}
