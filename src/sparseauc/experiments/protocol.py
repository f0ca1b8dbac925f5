"""An experiment's settings, resolved from the config. Light on imports: the Snakefile uses it."""

import math
from collections.abc import Mapping
from typing import Any

from sparseauc.core.errors import InputError, unknown_name
from sparseauc.experiments.grids import Grid, axis_values, expand
from sparseauc.solvers.registry import method_names

Section = dict[str, Any]
READ_8_BITS = ("CSHT", "HT-SVRG")  # the methods whose Fourier features are stored in 8 bits
_INHERITED = ("datasets", "methods", "seeds", "scaling", "split", "tuning", "fourier", "grids")


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Section:
    """`base` with `changes` applied at every depth."""
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if nested else value
    return result


def require_known(kind: str, names: Any, known: Any, key: str) -> None:
    """Refuse the first of `names` that is not `known`, citing its config key."""
    for name in names:
        if name not in known:
            raise InputError(f"config key `{key}`: {unknown_name(kind, name, known)}")


def resolve_experiments(config: Mapping[str, Any]) -> dict[str, Section]:
    """Each experiment's own settings laid over the top-level ones, with every name checked."""
    shared, methods, experiments = {key: config[key] for key in _INHERITED}, method_names(), {}
    for name, own in {"": shared, **config["experiments"]}.items():
        prefix = f"experiments.{name}." if name else ""
        require_known("dataset", own.get("datasets", []), config["catalogue"], prefix + "datasets")
        require_known("dataset", own.get("fallback", []), config["catalogue"], prefix + "fallback")
        more = own.get("more_seeds", {})
        require_known("dataset", more, config["catalogue"], prefix + "more_seeds")
        require_known("method", own.get("methods", []), methods, prefix + "methods")
        require_known("method", own.get("grids", []), methods, prefix + "grids")
        kernel_methods = own.get("fourier", {}).get("methods", [])
        require_known("method", kernel_methods, [*methods, "all"], prefix + "fourier.methods")
        if name:
            experiments[name] = merged(shared, own)
    return experiments


def seeds_of(settings: Section, dataset: str) -> list[int]:
    """An experiment's seeds on a dataset: `seeds`, then the further ones of `more_seeds`."""
    first, count = max(settings["seeds"]) + 1, settings.get("more_seeds", {}).get(dataset, 0)
    return [*settings["seeds"], *range(first, first + count)]


def uses_fourier(settings: Section, method: str) -> bool:
    """Whether a method runs on Fourier features rather than on the inputs."""
    return bool({method, "all"} & set(settings["fourier"]["methods"]))


def bandwidth_source(settings: Section, method: str) -> str | None:
    """The other method whose tuned bandwidth this one must use, if any."""
    source = settings["fourier"]["bandwidth_from"]
    return source if source != method and uses_fourier(settings, method) else None


def method_grid(settings: Section, method: str) -> Grid:
    """A method's grid, with the bandwidth axis if it tunes one."""
    grid = expand(settings["grids"].get(method, {}))
    if uses_fourier(settings, method) and not bandwidth_source(settings, method):
        grid.setdefault("bandwidth", axis_values(settings["fourier"]["bandwidth"]))
    return grid


def fourier_size(fourier: Section, n_train: int) -> int:
    """D for `n_train` training rows."""
    size = fourier["D"] or max(1, int(fourier["D_share"] * n_train))
    return min(size, fourier["max_D"] or size)


def training_rows(split: Section, n: int) -> int:
    """The training rows of a dataset of `n` rows, at most."""
    rows = n - (n // split["folds"] if split["folds"] else math.ceil(split["test_share"] * n))
    return min(rows, split.get("max_rows") or rows)
