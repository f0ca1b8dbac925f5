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
from typing import TYPE_CHECKING

from sparseauc.core.errors import InputError, unknown_name

if TYPE_CHECKING:
    from sparseauc.solvers.base import Solver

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
        The name by which `make_solver`, grids and tables refer to the method.
    source : str
        Where its class is: "path/to/file.py:Class" or "package.module:Class".

    Raises
    ------
    InputError
        If a built-in or installed method has this name, or the file does not exist.

    Examples
    --------
    >>> from sparseauc.solvers import make_solver, register
    >>> register("ridge AUC", "sparseauc.solvers.pairwise:ExactPairwise")
    >>> make_solver("ridge AUC", l2=0.5)
    ExactPairwise(l2=0.5)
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
    """List the names of all methods.

    Returns
    -------
    list of str
        The built-in methods, those of the entry-point group `sparseauc.solvers`, and those passed
        to `register`.

    Examples
    --------
    >>> from sparseauc.solvers import method_names
    >>> {"CSHT", "SHT-AUC", "greedy"} <= set(method_names())
    True
    """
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


def solver_class(name: str) -> "type[Solver]":
    """Find the class of a method by its name.

    Parameters
    ----------
    name : str
        The name of a method, one of `method_names()`.

    Returns
    -------
    type
        A subclass of `Solver`.

    Examples
    --------
    >>> from sparseauc.solvers import solver_class
    >>> solver_class("HT-SVRG").__name__
    'HTSVRG'
    """
    from sparseauc.solvers.base import Solver

    place, attribute = solver_module(name), _source(name).rpartition(":")[2]
    module = _import_file(place) if isinstance(place, Path) else import_module(place)
    solver = getattr(module, attribute, None)
    if solver is None:
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise InputError(f"{place}: {unknown_name('class', attribute, classes)}")
    if name in _registered and not (
        isinstance(solver, type) and issubclass(solver, Solver) and not solver.__abstractmethods__
    ):
        raise InputError(f"{place}: {attribute} must subclass `Solver` and define `iterate`.")
    if name in _registered and get_annotations(solver) and "__init__" not in vars(solver):
        raise InputError(f"{place}: {attribute} needs the decorator @dataclass(frozen=True).")
    return solver


def parameter_names(name: str) -> list[str]:
    """List the hyperparameters of a method.

    Parameters
    ----------
    name : str
        The name of a method, one of `method_names()`.

    Returns
    -------
    list of str
        Their names, in the order of the class's signature.

    Examples
    --------
    >>> from sparseauc.solvers import parameter_names
    >>> parameter_names("OPAUC")
    ['passes', 'step', 'l2']
    """
    return [spec.name for spec in fields(solver_class(name))]


def make_solver(name: str, **params: object) -> "Solver":
    """Make a solver from the name of its method.

    Parameters
    ----------
    name : str
        The name of a method, one of `method_names()`.
    **params : object
        Hyperparameters. The others keep their defaults.

    Returns
    -------
    Solver
        The solver, ready for `fit`.

    Raises
    ------
    InputError
        If the method or a hyperparameter is unknown, or a value is out of range.

    Examples
    --------
    >>> from sparseauc.solvers import make_solver
    >>> make_solver("OPAUC", step=0.1)
    OPAUC(passes=1, step=0.1, l2=0.001)
    """
    known = parameter_names(name)
    if unknown := [key for key in params if key not in known]:
        raise InputError(unknown_name(f"parameter of {name}", unknown[0], known))
    return solver_class(name)(**params)
