"""The public API: the names that the packages export, and the members of their classes."""

import inspect
from functools import cached_property
from importlib import import_module

import pytest

PACKAGES = ["sparseauc", "sparseauc.solvers", "sparseauc.attack"]
NAMES = [f"{package}.{name}" for package in PACKAGES for name in import_module(package).__all__]


def exported(path):
    """The object of a dotted name. The test is skipped if that needs torch and torch is absent."""
    package, _, name = path.rpartition(".")
    if package == "sparseauc.attack":
        pytest.importorskip("torch")
    return getattr(import_module(package), name)


def members(owner):
    """The public methods and properties that a class has from this package, by name."""
    functions = {}
    for name in dir(owner) if inspect.isclass(owner) else []:
        member = getattr(owner, name)
        if isinstance(member, cached_property):
            member = member.func
        elif isinstance(member, property):
            member = member.fget
        module = getattr(member, "__module__", None) or ""
        is_ours = inspect.isroutine(member) and module.startswith("sparseauc.")
        if is_ours and not name.startswith("_"):
            functions[name] = member
    return functions


def is_property(owner, name):
    return isinstance(getattr(owner, name), property | cached_property)


def parameters(function):
    """The parameters that a caller passes, by name."""
    if inspect.isclass(function) and issubclass(function, BaseException):
        return {}
    signature = inspect.signature(function).parameters
    return {name: one for name, one in signature.items() if name != "self" and name[0] != "_"}
