"""Which runs the `attack` config asks for. Imports nothing heavy: the Snakefile calls it."""

import hashlib
import itertools
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sparseauc.core.errors import InputError, unknown_name

AttackConfig = Mapping[str, Any]

_TORCHVISION = ("alexnet", "resnet-34", "vgg-16", "vgg-19", "googlenet")
# These have no l-infinity form. The paper gives them the l2 budget, and the rest the other.
_SPARSE_ONLY = ("csht", "anchored-csht", "noise")

_CSHT = [
    "stages",
    "stage_length",
    "batch",
    "draws",
    "output",
    "decay",
    "variance_reduction",
    "random_start",
    "all_pairs",
    "passes",
    "jitter",
    "average",
]
_ADAM = ["rate", "steps", "batch", "margin", "skip_own", "decay", "passes", "jitter", "average"]
# Each algorithm's required and optional settings, so that a slip is refused before any job.
_KEYS: dict[str, tuple[list[str], list[str]]] = {
    "csht": (["step"], [*_CSHT, "temperature"]),
    "anchored-csht": (["step", "towards"], _CSHT),
    "df-uap": (["towards"], _ADAM),
    "hp-uap": (["towards", "cutoff"], _ADAM),
    "nag": (
        [],
        [
            "rate",
            "epochs",
            "batch",
            "diversity",
            "width",
            "samples",
            "temperature",
            "passes",
            "jitter",
        ],
    ),
    "noise": ([], []),
}


class AttackRun(NamedTuple):
    """One row under one budget: "linf", or "k0.25" for the l2 budget on that share of entries."""

    method: str
    budget: str


def torchvision_name(model: str) -> str | None:
    """torchvision's name for one of the paper's five networks, or None for any other."""
    return model.lower().replace("-", "") if model.lower() in _TORCHVISION else None


def keeps_row_gradients(pixel_values: int) -> bool:
    """Whether a reference point keeps every fitting image's gradient: up to 1 GiB of them."""
    return 4 * pixel_values <= 2**30


def sparse_budget(share: float) -> str:
    """The name of the l2 budget on `share` of the entries."""
    return f"k{share:g}"


def method_settings(attack: AttackConfig, method: str) -> AttackConfig:
    """A method's section of the config, refused if its algorithm would not take it."""
    if method not in attack["methods"]:
        raise InputError(f"attack.methods: {unknown_name('method', method, attack['methods'])}")
    settings = attack["methods"][method]
    required, optional = _KEYS[settings["algorithm"]]
    optional = [*optional, "linf_rate"] if "rate" in optional else optional
    for key in sorted(settings.keys() - {"algorithm", *required, *optional}):
        refusal = unknown_name("setting", key, (*required, *optional))
        raise InputError(f"attack.methods.{method}: {refusal}")
    for key in sorted(set(required) - settings.keys()):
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
    """The tables' runs take every seed. The figures' may take only the first few."""
    planned = planned_runs(attack)
    if run in planned["paper"] + planned["equal"]:
        return attack["seeds"]
    return attack["seeds"][: attack["curve" if run in planned["curve"] else "longer"]["seeds"]]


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
    if (rate := settings.pop("linf_rate", None)) and run.budget == "linf":
        settings["rate"] = rate
    return (
        settings if settings["algorithm"] == "noise" else {"passes": attack["passes"], **settings}
    )


def candidates(settings: AttackConfig) -> list[dict[str, Any]]:
    """Every combination of a method's settings. A list holds values to try."""
    axes = {key: v if isinstance(v, list) else [v] for key, v in settings.items()}
    del axes["algorithm"]
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def find_files(patterns: Iterable[str], folders: Iterable[str | Path]) -> list[Path]:
    """The matches of the first pattern that has any: as a path, or anywhere below a folder."""
    for pattern in patterns:
        path = Path(pattern).expanduser()
        if path.exists():
            return [path]
        if path.is_absolute():
            found = sorted(path.parent.glob(path.name))
        else:
            found = next(filter(None, (sorted(Path(f).rglob(pattern)) for f in folders)), [])
        if found:
            return found
    return []


def weight_patterns(model: str) -> list[str]:
    """The names under which a network's weights are looked for in the data folders."""
    known = torchvision_name(model)
    if known:
        return [f"{known}-*.pth", f"{known}.pth"]
    return [model + suffix for suffix in (".safetensors", ".pth")]


def folder_listing(sources: Iterable[str]) -> str:
    """Digest of the files below any folders: a folder's own time misses changes further down."""
    files = sorted(path for source in sources for path in Path(source).rglob("*") if path.is_file())
    listing = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()[:16]
