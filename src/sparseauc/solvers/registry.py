"""Methods by name. Listing them imports no solver, so the workflow parses quickly."""

from dataclasses import fields
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from sparseauc.errors import InputError, unknown_name

_BUILT_IN = {
    "CSHT": "csht:CSHT",
    "HT-SVRG": "ht_svrg:HTSVRG",
    "SHT-AUC": "sht_auc:SHTAUC",
    "StoIHT": "stoiht:StoIHT",
    "HSG-HT": "hsg_ht:HSGHT",
    "SOLAM": "solam:SOLAM",
    "SPAM-L1": "spam:SPAML1",
    "SPAM-L2": "spam:SPAML2",
    "SPAM-NET": "spam:SPAMNet",
    "FSAUC": "fsauc:FSAUC",
    "FTRL-AUC": "ftrl_auc:FTRLAUC",
    "VRSPAM-L2": "vrspam:VRSPAML2",
    "VRSPAM-NET": "vrspam:VRSPAMNet",
    "OPAUC": "opauc:OPAUC",
    "AdaOAM": "adaoam:AdaOAM",
    "SAdaOAM": "adaoam:SAdaOAM",
    "OAMseq": "oam:OAMSeq",
    "OAMgra": "oam:OAMGra",
    "online Uni-Log": "uni_online:OnlineUniLog",
    "online Uni-Exp": "uni_online:OnlineUniExp",
    "batch Uni-Log": "uni_batch:BatchUniLog",
    "batch Uni-Squ": "uni_batch:BatchUniSqu",
    "SVM-perf": "svm_perf:SVMPerf",
    "CAPO": "capo:CAPO",
    "ASC-PG": "asc_pg:ASCPG",
    "VRSC-PG": "vrsc_pg:VRSCPG",
    "C-SAGA": "c_saga:CSAGA",
    "greedy": "greedy:Greedy",
    "logistic": "logistic:Logistic",
    "LightGBM": "boosting:LightGBM",
}


@cache
def _targets() -> dict[str, str]:
    plugins = {point.name: point.value for point in entry_points(group="sparseauc.solvers")}
    return plugins | {name: f"sparseauc.solvers.{where}" for name, where in _BUILT_IN.items()}


def method_names() -> list[str]:
    """Every method, including those of the `sparseauc.solvers` entry-point group."""
    return list(_targets())


def solver_module(name: str) -> str:
    """The module that defines a method."""
    if name not in _targets():
        raise InputError(unknown_name("method", name, _targets()))
    return _targets()[name].partition(":")[0]


def solver_class(name: str) -> Any:
    """The `Solver` subclass of a method."""
    return getattr(import_module(solver_module(name)), _targets()[name].partition(":")[2])


def parameter_names(name: str) -> list[str]:
    """The hyperparameters of a method."""
    return [spec.name for spec in fields(solver_class(name))]


def make_solver(name: str, **params: Any) -> Any:
    """A method with the given hyperparameters, the rest at their defaults."""
    known = parameter_names(name)
    for key in params.keys() - known:
        raise InputError(unknown_name(f"parameter of {name}", key, known))
    return solver_class(name)(**params)
