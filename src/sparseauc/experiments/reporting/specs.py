"""What the config may ask of tables, figures and claims. Light on imports, for the Snakefile."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sparseauc.core.errors import InputError
from sparseauc.experiments.protocol import Section, require_known
from sparseauc.solvers.registry import method_names

MARGIN = 0.005  # of AUC, within which two methods are equivalent


@dataclass(frozen=True)
class Measure:
    """How a recorded number is named, compared and printed."""

    label: str
    sign: int = 1  # -1 if lower is better
    decimals: int | None = 3  # None is three significant digits
    tolerance: float = 0  # within which a mean matches a published one
    margin: float = 0  # within which two methods are equivalent


_RECOVERY = {
    "f1": Measure("support F1", tolerance=0.02, margin=0.02),
    "top_f1": Measure("F1 of the k* largest weights", tolerance=0.02, margin=0.02),
    "jaccard": Measure("support Jaccard index", tolerance=0.02, margin=0.02),
    "precision": Measure("support precision"),
    "recall": Measure("support recall"),
}
_ANY_FIT = {
    "auc": Measure("test AUC", tolerance=0.01, margin=MARGIN),
    "partial_auc": Measure("test partial AUC", tolerance=0.01, margin=MARGIN),
    "average_precision": Measure("test average precision", tolerance=0.02, margin=0.02),
    "nonzeros": Measure("nonzero weights", -1, 0),
    "features": Measure("features", -1, 0),
    "zero_weights_pct": Measure("percentage of zero weights", 1, 2, 2.0, 2.0),
    **_RECOVERY,
}
RUN_MEASURES = _ANY_FIT | {
    "fresh_auc": Measure("AUC on 10,000 fresh rows", tolerance=0.01, margin=MARGIN),
    "validation_auc": Measure("validation AUC"),
    "validation_partial_auc": Measure("validation partial AUC"),
    "validation_average_precision": Measure("validation average precision"),
    "fit_seconds": Measure("CPU seconds of the final fit", -1, None),
    "score_seconds": Measure("CPU seconds to score the test rows", -1, None),
    "epochs": Measure("passes over the data", -1, 1),
    "size": Measure("weights or nodes", -1, 0),
    "bytes": Measure("bytes of the model", -1, 0),
}
TRACE_MEASURES = _ANY_FIT | {
    "epochs": RUN_MEASURES["epochs"],
    "oracle_calls": Measure("oracle calls", -1, 0),
    "seconds": Measure("CPU seconds", -1, None),
    "objective": Measure("training objective", -1, None),
    "gap": Measure("objective gap", -1, None),
    "excess": Measure("objective above its least on the final support", -1, None),
    "variance": Measure("variance of the update", -1, None),
}
WHOLE_TRACE = {
    "settling_epochs": Measure("passes to nine tenths of the objective's fall", -1, 2),
    "mean_auc": Measure("test AUC, averaged along the trace", margin=MARGIN),
}
WHOLE_SWEEP = {"auc_range": Measure("range of the test AUC over the sweep", -1, margin=MARGIN)}
MEASURES = RUN_MEASURES | TRACE_MEASURES | WHOLE_TRACE | WHOLE_SWEEP
MEASURES["fooling_ratio_pct"] = Measure("percentage of images fooled", 1, 1, 2.0, 2.0)

_EXPERIMENTS, _TRACE, _SWEEP = "experiments", "a study with `trace`", "a study with `sweep`"
_BOTH = "a study with `trace` and `sweep`"
# Each is a function of sparseauc.experiments.plots.papers, with what it draws from.
FIGURE_KINDS = {
    "curves": _TRACE,
    "oracle_calls": _TRACE,
    "online": _TRACE,
    "imbalance_convergence": _TRACE,
    "variance": _TRACE,
    "floors": _BOTH,
    "sensitivity": _SWEEP,
    "auc_by_k": _SWEEP,
    "auc_by_step": _SWEEP,
    "auc_by_density": _SWEEP,
    "markers_by_k": _SWEEP,
    "imbalance": _EXPERIMENTS,
    "run_time": _EXPERIMENTS,
    "ranks": _EXPERIMENTS,
}


def specs(config: Mapping[str, Section]) -> Iterator[tuple[str, str, Section]]:
    """The part (`tables`, `figures` or `claims`), config key and content of every spec."""
    for paper, parts in config["papers"].items():
        for part in ("tables", "figures"):
            for name, spec in parts.get(part, {}).items():
                yield part, f"papers.{paper}.{part}.{name}", spec
    for paper, claims in config.get("claims", {}).items():
        for name, spec in claims.items():
            yield "claims", f"claims.{paper}.{name}", spec


def names_under(spec: Section, *keys: str) -> list[str]:
    """The names under some keys, each of which may hold one name or a list."""
    values = [spec[key] for key in keys if key in spec]
    return [name for value in values for name in ([value] if isinstance(value, str) else value)]


def claim_methods(spec: Section) -> list[str]:
    """Every method whose runs a claim reads."""
    return names_under(spec, "method", "variants", "rivals", "control")


def _source_of(spec: Section, studies: Section) -> str:
    if "study" not in spec:
        return _EXPERIMENTS
    study = studies[spec["study"]]
    return _SWEEP if "trace" not in study else _BOTH if "sweep" in study else _TRACE


def _check_figure(key: str, spec: Section, studies: Section) -> None:
    require_known("figure kind", [spec["kind"]], FIGURE_KINDS, f"{key}.kind")
    wanted = FIGURE_KINDS[spec["kind"]]
    if _source_of(spec, studies) != wanted:
        raise InputError(f"config key `{key}`: the kind {spec['kind']!r} draws from {wanted}.")
    for option, kind in {"x": "curves", "y": "curves", "metric": "ranks"}.items():
        if option in spec and spec["kind"] != kind:
            raise InputError(f"config key `{key}.{option}`: only the kind {kind!r} takes it.")
    drawn = names_under(spec, "x", "y") + ["variance"] * (spec["kind"] == "variance")
    if "variance" in drawn and not studies[spec["study"]].get("variance"):
        raise InputError(f"config key `{key}`: the study needs `variance: true`.")


def _check_claim(key: str, spec: Section, config: Mapping[str, Section]) -> None:
    paper = key.split(".")[1]
    require_known("paper", [paper], config["papers"], key)
    tables = config["papers"][paper].get("tables", {})
    published = [name for name, table in tables.items() if "published" in table]
    require_known("table with `published`", names_under(spec, "table"), published, f"{key}.table")
    if (
        spec["check"] in ("linear_rate", "no_floor")
        and _source_of(spec, config["studies"]) != _BOTH
    ):
        raise InputError(f"config key `{key}`: the check {spec['check']!r} reads {_BOTH}.")
    if "at" in spec and _source_of(spec, config["studies"]) not in (_SWEEP, _BOTH):
        raise InputError(f"config key `{key}.at`: it picks a value of {_SWEEP}.")
    is_pooled = spec.get("scope") == "overall" or "variants" in spec
    if is_pooled and spec["check"] not in ("leads", "trails"):
        raise InputError(
            f"config key `{key}`: only `leads` and `trails` take `variants` or `scope: overall`."
        )


def check_specs(config: Mapping[str, Section]) -> None:
    """Refuse a table, figure or claim that names something unknown, or cannot use its source."""
    for part, key, spec in specs(config):
        source = "files" if "files" in spec else _EXPERIMENTS
        require_known("study", names_under(spec, "study"), config["studies"], f"{key}.study")
        if "study" in spec:
            source = _source_of(spec, config["studies"])
        measures = {_EXPERIMENTS: RUN_MEASURES, _SWEEP: _ANY_FIT, "files": MEASURES}.get(
            source, TRACE_MEASURES
        )
        if part == "claims" and "study" in spec:
            measures = measures | (WHOLE_SWEEP if source == _SWEEP else WHOLE_TRACE)
        for kind, options, known in [
            ("experiment", ("experiment", "experiments"), config["experiments"]),
            ("dataset", ("dataset", "datasets"), config["catalogue"]),
            ("method", ("method", "methods", "against"), method_names()),
            ("method", ("variants", "rivals", "control"), method_names()),
            ("measure", ("metric", "metrics", "x", "y"), measures),
        ]:
            for option in options if source != "files" or kind == "measure" else ():
                require_known(kind, names_under(spec, option), known, f"{key}.{option}")
        if part == "figures":
            _check_figure(key, spec, config["studies"])
        elif part == "claims":
            _check_claim(key, spec, config)
