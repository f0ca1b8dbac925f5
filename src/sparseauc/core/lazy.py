"""Public names that are imported on first use.

A package lists its names once, as imports in the stub `__init__.pyi`. Editors and type checkers
read that file, and so does the package when it is imported. This follows Scientific Python's
SPEC 1.
"""

import ast
from collections.abc import Callable
from importlib import import_module
from pathlib import Path


def stub_imports(init_file: str) -> dict[str, str]:
    """The module of each name that the stub beside a package's `__init__.py` imports."""
    stub = ast.parse(Path(init_file).with_suffix(".pyi").read_bytes())
    return {
        alias.name: node.module
        for node in stub.body
        if isinstance(node, ast.ImportFrom) and node.module
        for alias in node.names
    }


def lazy(package: str, homes: dict[str, str]) -> Callable[[str], object]:
    """A `__getattr__` for `package` that imports each name from its module in `homes`."""

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    return find
