"""Digests of files, and of source files together with all the code that they import.

Neither numba's cache nor Snakemake notices an edit to an imported module; both key on these.
"""

import ast
import hashlib
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = [sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")]
# These only map names to modules: registering a method must not rerun the others.
_INDEXES = {_PACKAGE / "__init__.py", _PACKAGE / "solvers/registry.py"}
# These packages import their public names on first use, from the modules in their `HOMES`.
_LAZY = ("sparseauc", "sparseauc.attack", "sparseauc.estimators", "sparseauc.solvers")


def file_digest(path: str | Path) -> str:
    """SHA-256 of a file's bytes."""
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@cache
def _source_file(module: str, beside: Path | None = None) -> Path | None:
    """A module's file, found without importing it. The folder `beside` is searched first."""
    top, *rest = module.split(".")
    try:
        spec = (beside and PathFinder.find_spec(top, [str(beside)])) or find_spec(top)
    except ValueError:  # `__main__`, say
        return None
    for name in rest:
        spec = spec and PathFinder.find_spec(name, list(spec.submodule_search_locations or []))
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


def _home(module: str, name: str) -> str:
    """The module from which `module` takes `name`."""
    homes = getattr(import_module(module), "HOMES", {}) if module in _LAZY else {}
    return homes.get(name, module)


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        yield node
        for block in ("body", "orelse", "handlers", "finalbody", "cases"):
            yield from _statements(getattr(node, block, []))


@cache
def _imported(path: Path) -> set[Path]:
    """The files that `path` imports from: of its own package, of ours, or not installed."""
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    parts, files = path.relative_to(root).parts, set()
    for node in _statements(ast.parse(path.read_bytes()).body if path.suffix == ".py" else []):
        if isinstance(node, ast.Import):
            files |= {_source_file(alias.name, root) for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = parts[: -node.level] if node.level else ()
            module = ".".join([*base, *filter(None, [node.module])])
            for alias in node.names:
                inner = _source_file(f"{module}.{alias.name}", root)
                files.add(inner or _source_file(_home(module, alias.name), root))
    return {
        file
        for file in files - _INDEXES
        if file
        and (
            file.is_relative_to(root / parts[0])
            or file.is_relative_to(_PACKAGE)
            or not any(map(file.is_relative_to, _LIBRARIES))
        )
    }


@cache
def source_digest(*modules: str | Path) -> str:
    """Digest of some source code and of all that it imports, other installed packages aside.

    Parameters
    ----------
    *modules : str or Path
        Names of modules, or paths of Python files.
    """
    pending = [m if isinstance(m, Path) else _source_file(m) for m in modules]
    digests: dict[Path, str] = {}
    while pending:
        path = pending.pop()
        if path and path not in digests and path.is_file():
            digests[path] = file_digest(path)
            pending += _imported(path)
    return hashlib.sha256(repr(sorted(digests.values())).encode()).hexdigest()[:16]
