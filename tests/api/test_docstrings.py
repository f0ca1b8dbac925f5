"""Every public name has a valid numpydoc docstring. pytest runs the examples as doctests."""

import inspect
from ast import literal_eval

import pytest
from public import NAMES, exported, is_property, members, parameters

from sparseauc import solvers
from sparseauc.solvers.registry import BUILT_IN

validate = pytest.importorskip("numpydoc.validate").validate
docscrape = pytest.importorskip("numpydoc.docscrape")

# Our summaries start on the line of the quotes. An extended summary and See Also are optional.
OPTIONAL = {"GL01", "ES01", "SA01"}


def faults(path, function, optional):
    """numpydoc's complaints, and the defaults that the docstring and the signature disagree on."""
    complaints = [
        f"{path}: {text}"
        for code, text in validate(path)["errors"]
        if code not in optional and not (code == "PR01" and "{'_" in text)  # private fields
    ]
    documented = docscrape.NumpyDocString(inspect.getdoc(function) or "")["Parameters"]
    types = {entry.name: entry.type for entry in documented}
    for name, parameter in parameters(function).items():
        kind, default = types.get(name, ""), parameter.default
        written = kind.partition("default=")[2]
        if default is parameter.empty:
            agrees = not written and not kind.endswith("optional")
        elif default is None or repr(default) == "<factory>":
            agrees = kind.endswith(", optional")
        else:
            agrees = written and default == (float if written == "inf" else literal_eval)(written)
        if not agrees:
            complaints.append(f"{path}: `{name}` has the default {default!r}, not as in {kind!r}")
    return complaints


@pytest.mark.parametrize("path", NAMES)
def test_a_public_name_and_its_members_are_documented(path):
    owner = exported(path)
    complaints = faults(path, owner, OPTIONAL)
    for name in members(owner):
        # An override without a docstring shows its base class's, which is checked there.
        if is_property(owner, name) or getattr(owner, name).__doc__ is None:
            assert inspect.getdoc(getattr(owner, name)), name
        else:
            complaints += faults(f"{path}.{name}", getattr(owner, name), OPTIONAL | {"EX01"})
    assert not complaints, "\n".join(complaints)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_method_is_exported_with_its_objective_and_its_paper(name):
    solver = solvers.solver_class(name)
    assert getattr(solvers, solver.__name__) is solver
    assert "minimise" in solver.__doc__
    is_ours = name in ("greedy", "exact pairwise")
    assert is_ours or docscrape.NumpyDocString(inspect.getdoc(solver))["References"]
