"""Which runs the `attack` config asks for. Imports nothing heavy: the Snakefile calls it."""

import hashlib
import itertools
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sparseauc.core.errors import InputError, unknown_name

AttackConfig = Mapping[str, Any]

# These have no l-infinity form. The paper gives them the l2 budget, and the rest the other.
_SPARSE_ONLY = ("csht", "exact", "anchored-csht", "noise")

_CSHT = "stages stage_length batch draws output decay variance_reduction all_pairs temperature"
_ADAM = "rate linf_rate batch passes"
# Each algorithm's required and optional settings, so that a slip is refused before any job.
_KEYS = {
    "csht": ("step", f"{_CSHT} negligible passes"),
    "exact": ("step", "negligible passes"),
    "anchored-csht": ("step towards", "stages stage_length draws decay passes"),
    "df-uap": ("towards", f"{_ADAM} steps margin"),
    "hp-uap": ("towards cutoff", f"{_ADAM} steps margin"),
    "nag": ("", f"{_ADAM} epochs diversity width samples"),
    "noise": ("", ""),
}


class AttackRun(NamedTuple):
    """One row under one budget: "linf", or "k0.25" for the l2 budget on that share of entries."""

    method: str
    budget: str


def sparse_budget(share: float) -> str:
    """The name of the l2 budget on `share` of the entries."""
    return f"k{share:g}"


def _grids(settings: AttackConfig) -> list[dict[str, Any]]:
    """What the algorithm is given: the method's own settings, laid over each of its `grids`."""
    own = {k: v for k, v in settings.items() if k not in ("algorithm", "grids", "marks", "seeds")}
    return [grid | own for grid in settings.get("grids") or [{}]]


def method_settings(attack: AttackConfig, method: str) -> AttackConfig:
    """A method's section of the config, refused if its algorithm would not take it."""
    if method not in attack["methods"]:
        raise InputError(f"attack.methods: {unknown_name('method', method, attack['methods'])}")
    settings = attack["methods"][method]
    required, optional = map(str.split, _KEYS[settings["algorithm"]])
    for grid in _grids(settings):
        for key in sorted(grid.keys() - {*required, *optional}):
            refusal = unknown_name("setting", key, (*required, *optional))
            raise InputError(f"attack.methods.{method}: {refusal}")
        for key in sorted(set(required) - grid.keys()):
            raise InputError(f"attack.methods.{method}: {settings['algorithm']} needs `{key}`.")
    return settings


def planned_runs(attack: AttackConfig) -> dict[str, list[AttackRun]]:
    """The runs behind the two tables, the sparsity curve, and the longer runs."""
    sparse, curve = sparse_budget(attack["budget"]["share"]), attack["curve"]
    longer = attack["longer"]
    algorithms = {
        name: method_settings(attack, name)["algorithm"]
        for name in (*attack["rows"], *curve["methods"], *longer["methods"])
    }
    return {
        "paper": [
            AttackRun(row, sparse if algorithms[row] in _SPARSE_ONLY else "linf")
            for row in attack["rows"]
        ],
        "equal": [AttackRun(row, sparse) for row in attack["rows"]],
        "curve": [
            AttackRun(name, sparse_budget(s)) for name in curve["methods"] for s in curve["shares"]
        ],
        "longer": [AttackRun(name, sparse) for name in longer["methods"]],
    }


def distinct_runs(attack: AttackConfig) -> list[AttackRun]:
    """Every planned run, once."""
    return list(dict.fromkeys(itertools.chain(*planned_runs(attack).values())))


def seeds_of(attack: AttackConfig, run: AttackRun) -> list[int]:
    """Every seed, unless the method or the figure takes only the first few."""
    planned, seeds = planned_runs(attack), attack["seeds"]
    if run not in planned["paper"] + planned["equal"]:
        seeds = seeds[: attack["curve" if run in planned["curve"] else "longer"]["seeds"]]
    return seeds[: attack["methods"][run.method].get("seeds")]


def budget_limits(attack: AttackConfig, budget: str) -> dict[str, float]:
    """`Budget`'s arguments. The l2 budget scales with the side, to keep its size per pixel."""
    entries = 3 * attack["side"] ** 2
    if budget == "linf":
        return {"k": entries, "linf": attack["budget"]["linf"]}
    k = max(1, math.floor(float(budget[1:]) * entries))
    return {"k": k, "l2": attack["budget"]["l2_at_224"] * attack["side"] / 224}


def search_settings(attack: AttackConfig, run: AttackRun) -> AttackConfig:
    """A method's settings, with the passes that every row is allowed unless it has its own."""
    settings = dict(method_settings(attack, run.method))
    settings.pop("seeds", None)
    if (rate := settings.pop("linf_rate", None)) and run.budget == "linf":
        settings["rate"] = rate
    return (
        settings if settings["algorithm"] == "noise" else {"passes": attack["passes"], **settings}
    )


def early_passes(attack: AttackConfig, method: str) -> int | None:
    """The passes at which all rows are compared, if this row runs for longer. Otherwise None."""
    allowed = attack["methods"][method].get("passes", attack["passes"])
    longest = max(allowed) if isinstance(allowed, list) else allowed
    return attack["passes"] if longest > attack["passes"] else None


def candidates(settings: AttackConfig) -> list[dict[str, Any]]:
    """Every combination of a method's settings. A list holds values to try."""
    every = [
        dict(zip(grid, values, strict=True))
        for grid in _grids(settings)
        for values in itertools.product(*(v if isinstance(v, list) else [v] for v in grid.values()))
    ]
    return [one for place, one in enumerate(every) if one not in every[:place]]


def folder_listing(sources: Iterable[str]) -> str:
    """Digest of the files below any folders: a folder's own time misses changes further down."""
    files = sorted(path for source in sources for path in Path(source).rglob("*") if path.is_file())
    listing = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()[:16]
