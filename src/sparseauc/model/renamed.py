"""The record types that a model is made of, and the modules by which older pickles name them."""

import sys
from importlib import import_module
from types import ModuleType

# The only classes that a model file can name.
PARTS = {
    "Blend": "families.blend.features",
    "Calibration": "model.calibration",
    "Card": "families.cards.features",
    "ClassMoments": "moments",
    "ColumnStats": "families.linear.scaling",
    "Inputs": "families.cosines.inputs",
    "Learner": "families.linear.streaming",
    "Model": "model.model",
    "MomentStream": "families.linear.streaming",
    "Profile": "model.profile",
    "Projections": "families.cosines.projections",
    "RandomFeatures": "families.fourier.features",
    "Ranker": "model.ranker",
    "Roles": "model.roles",
    "Rule": "families.cards.features",
    "Scaling": "families.linear.scaling",
    "Schema": "model.schema",
    "Settings": "fitting.settings",
    "SolverStream": "families.linear.streaming",
    "Tables": "families.tables.features",
    "Terms": "families.cosines.terms",
    "TermFeatures": "families.cosines.terms",
    "Words": "families.linear.words",
}
RETIRED = {("Settings", "cosines"), ("Settings", "share")}  # fields that nothing reads
_FORMER_MODULES = {
    "adaptive": "inputs projections terms",
    "estimators": "encoding fourier rankers scaling settings streaming",
    "features": "blend fourier inputs projections scaling tables terms",
    "fitting": "streaming",
}


def part_class(name: str) -> type:
    """The record type that a file or a pickle of any release calls `name`."""
    name = "Schema" if name == "Encoding" else name
    if name not in PARTS:
        raise AttributeError(f"a model has no part {name!r}")
    return getattr(import_module(f"sparseauc.{PARTS[name]}"), name)


def register_former_modules() -> None:
    """Let `pickle` find the parts of an estimator that release 0.1 pickled."""
    for package, modules in _FORMER_MODULES.items():
        for name in (f"sparseauc.{package}.{module}" for module in modules.split()):
            vars(sys.modules.setdefault(name, ModuleType(name)))["__getattr__"] = part_class
