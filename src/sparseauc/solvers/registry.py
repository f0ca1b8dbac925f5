"""Methods by name. Listing them imports no solver, so the workflow parses quickly."""

import sys
import zlib
from dataclasses import fields
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from inspect import get_annotations
from pathlib import Path
from types import ModuleType
from typing import Any

from sparseauc.core.errors import InputError, unknown_name

BUILT_IN = {
    "CSHT": "csht:CSHT",
    "HT-SVRG": "ht_svrg:HTSVRG",
    "SHT-AUC": "sht_auc:SHTAUC",
    "StoIHT": "stoiht:StoIHT",
    "HSG-HT": "hsg_ht:HSGHT",
    "SOLAM": "solam:SOLAM",
    "SPAM-L1": "spam:SPAML1",
    "SPAM-L2": "spam:SPAML2",
    "SPAM-NET": "spam:SPAMNet",
    "SPAUC": "spauc:SPAUC",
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
    "balanced logistic": "logistic:BalancedLogistic",
    "l1 logistic": "l1_logistic:L1Logistic",
    "balanced l1 logistic": "l1_logistic:BalancedL1Logistic",
    "exact pairwise": "pairwise:ExactPairwise",
    "LightGBM": "boosting:LightGBM",
}

_registered: dict[str, str] = {}


@cache
def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points  # slow, and no built-in method needs it

    plugins = {point.name: point.value for point in entry_points(group="sparseauc.solvers")}
    return plugins | {name: _source(name) for name in BUILT_IN}


def _source(name: str) -> str:
    if name in BUILT_IN:
        return f"sparseauc.solvers.{BUILT_IN[name]}"
    if name not in (sources := _installed() | _registered):
        raise InputError(unknown_name("method", name, sources))
    return sources[name]


def register(name: str, source: str) -> None:
    """Make a solver known to this process, without importing it.

    Parameters
    ----------
    name : str
        What `make_solver`, grids and tables call it.
    source : str
        `path/to/file.py:Class`, or `package.module:Class`.
    """
    place = source.rpartition(":")[0]
    if _installed().get(name, source) != source:
        raise InputError(f"there is a method {name!r} already. Give yours another `name`.")
    if place.endswith(".py") and not Path(place).expanduser().is_file():
        raise InputError(f"{Path(place).expanduser().absolute()} does not exist.")
    _registered[name] = source


def registered_source(name: str) -> str | None:
    """The `source` with which a method was registered; None for any other method."""
    return _registered.get(name)


def method_names() -> list[str]:
    """Every method: built in, of the `sparseauc.solvers` entry-point group, or registered."""
    return list(_installed() | _registered)


def solver_module(name: str) -> str | Path:
    """The module, or the plain file, that defines a method."""
    place = _source(name).rpartition(":")[0]
    return Path(place).expanduser().resolve() if place.endswith(".py") else place


@cache
def _import_file(path: Path) -> ModuleType:
    """Like a script, the file may import its neighbours. Its own name can shadow no module."""
    spec = spec_from_file_location(f"_solver_{zlib.crc32(bytes(path)):x}", path)
    assert spec and spec.loader
    sys.path.insert(0, str(path.parent))
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def solver_class(name: str) -> Any:
    """The `Solver` subclass of a method."""
    from sparseauc.solvers.base import Solver

    place, attribute = solver_module(name), _source(name).rpartition(":")[2]
    module = _import_file(place) if isinstance(place, Path) else import_module(place)
    found = getattr(module, attribute, None)
    if found is None:
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise InputError(f"{place}: {unknown_name('class', attribute, classes)}")
    if name in _registered and not (
        isinstance(found, type) and issubclass(found, Solver) and not found.__abstractmethods__
    ):
        raise InputError(f"{place}: {attribute} must subclass `Solver` and define `iterate`.")
    if name in _registered and get_annotations(found) and "__init__" not in vars(found):
        raise InputError(f"{place}: {attribute} needs the decorator @dataclass(frozen=True).")
    return found


def parameter_names(name: str) -> list[str]:
    """The hyperparameters of a method."""
    return [spec.name for spec in fields(solver_class(name))]


def make_solver(name: str, **params: Any) -> Any:
    """A method with the given hyperparameters, the rest at their defaults."""
    known = parameter_names(name)
    for key in params.keys() - known:
        raise InputError(unknown_name(f"parameter of {name}", key, known))
    return solver_class(name)(**params)
