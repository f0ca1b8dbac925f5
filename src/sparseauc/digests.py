"""Digests of files, and of a module together with the package's modules that it imports.

Neither numba's cache nor Snakemake notices an edit to an imported module; both key on these.
"""

import hashlib
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^\s*from (sparseauc[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# Editing these changes no result: registering a method must not rerun the others.
_NO_EFFECT = ("sparseauc", "sparseauc.digests", "sparseauc.errors", "sparseauc.solvers.registry")


def file_digest(path: str | Path) -> str:
    """SHA-256 of a file's bytes."""
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _source_file(module: str) -> Path | None:
    top, *rest = module.split(".")
    if top == "sparseauc":
        stem = _PACKAGE.joinpath(*rest)
        return next(
            (p for p in (stem / "__init__.py", stem.with_suffix(".py")) if p.is_file()), None
        )
    spec = find_spec(module)
    return Path(spec.origin) if spec and spec.origin else None


@cache
def _source_and_imports(module: str) -> tuple[str, tuple[str, ...]]:
    path = _source_file(module)
    source = path.read_text(encoding="utf-8") if path else ""
    imports = []
    for parent, names in _IMPORT.findall(source):
        candidates = [f"{parent}.{name}" for name in re.findall(r"\w+", names)]
        imports += [name for name in candidates if _source_file(name)] or [parent]
    return source, tuple(imports)


@cache
def source_digest(*modules: str) -> str:
    """Digest of `modules` and of all that they reach by `from sparseauc... import`."""
    sources = dict.fromkeys(_NO_EFFECT, "")
    pending = list(modules)
    while pending:
        module = pending.pop()
        if module not in sources:
            sources[module], imports = _source_and_imports(module)
            pending += imports
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]
