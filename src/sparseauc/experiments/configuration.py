"""Checking the workflow's config against its schemas, with errors that name the key."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from sparseauc.core.errors import InputError, unknown_name
from sparseauc.experiments.equal_terms.tracks import resolve_tracks
from sparseauc.experiments.protocol import Section, merged, require_known, resolve_experiments
from sparseauc.experiments.reporting.specs import check_specs, names_under, specs
from sparseauc.solvers.registry import method_names, register

_DEFAULTS = (
    "config",
    "datasets",
    "methods",
    "experiments",
    "papers",
    "claims",
    "attack",
    "custom",
    "shards",
    "ranking",
    "truth",
    "equal_terms",
)
_JOINED = ["table2", "compositional"]  # Table 2 and the convergence figures


def _read(path: Path) -> Any:
    return yaml.load(
        path.read_text(encoding="utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    )


def load_defaults(folder: Path) -> Section:
    """The settings that every run starts from."""
    paths = [folder / f"{name}.yaml" for name in _DEFAULTS]
    return {key: value for path in paths if path.exists() for key, value in _read(path).items()}


def _retype(config: Section, validator: Any) -> None:
    """`--config seeds=[0,1] offline=true` arrives as text: read it again where text is wrong."""
    for error in list(validator.iter_errors(config)):
        if error.validator == "type" and isinstance(error.instance, str):
            *parents, last = error.absolute_path
            with suppress(yaml.YAMLError):
                value = yaml.safe_load(error.instance)
                lone = error.validator_value == "array" and not isinstance(value, list)
                reduce(getitem, parents, config)[last] = [value] if lone else value


def _restore_text(config: Section, arguments: Sequence[str], validator: Any) -> None:
    """Snakemake reads `positive=1_2` as 12 and `data=1.10` as 1.1. Put back what was typed."""
    for key, text in dict(argument.split("=", 1) for argument in arguments).items():
        value, schema = config.get(key), validator.schema["properties"].get(key, False)
        is_exact = type(value) is int and str(value) == text  # it may be a column's position
        takes_text = validator.evolve(schema=schema).is_valid(text)
        if isinstance(value, int | float) and takes_text and not is_exact:
            config[key] = text


def _schema(folder: Path) -> dict[str, Any]:
    schema = _read(folder / "config.schema.yaml")
    for path in sorted(folder.glob("config.*.schema.yaml")):
        extra = _read(path)
        for section in ("properties", "$defs", "definitions"):
            schema.setdefault(section, {}).update(extra.get(section, {}))
    return schema


def _check_references(config: Mapping[str, Any], experiments: dict[str, Section]) -> None:
    for name, entry in config["catalogue"].items():
        for key, item in (("sha256", "digest"), ("mirrors", "list")):
            if len(entry.get(key) or []) not in (0, len(entry.get("urls", []))):
                raise InputError(f"config key `catalogue.{name}.{key}`: needs one {item} per URL.")
    for name, settings in experiments.items():
        source, key = (
            settings["fourier"]["bandwidth_from"],
            f"experiments.{name}.fourier.bandwidth_from",
        )
        require_known(
            "method of this experiment", [source] if source else [], settings["methods"], key
        )
    for name, study in config["studies"].items():
        require_known(
            "experiment", [study["experiment"]], experiments, f"studies.{name}.experiment"
        )
        require_known(
            "dataset", study.get("datasets", []), config["catalogue"], f"studies.{name}.datasets"
        )
        require_known("method", study.get("methods", []), method_names(), f"studies.{name}.methods")


def _tracks(config: Section) -> Section:
    return config["equal_terms"]["tracks"]


def _restrict_datasets(config: Section, spared: Mapping[str, Any]) -> None:
    """Cut each experiment, study and track down to `datasets`, unless `spared` sets its list."""
    for section in ("experiments", "studies"):
        config[section] = {
            name: own | {"datasets": [d for d in own["datasets"] if d in config["datasets"]]}
            if "datasets" in own and "datasets" not in spared.get(section, {}).get(name, {})
            else own
            for name, own in config[section].items()
        }
    spared_tracks, tracks = spared.get("equal_terms", {}).get("tracks", {}), _tracks(config)
    for name, track in tracks.items():
        if "datasets" not in spared_tracks.get(name, {}):
            datasets = [d for d in track["datasets"] if d in config["datasets"]]
            tracks[name] = track | {"datasets": datasets}


def _keep_given_seeds(config: Section, given: Mapping[str, Any]) -> None:
    """Where the user chose the seeds, add none that they did not ask for."""
    for name, own in config["experiments"].items():
        theirs = given.get("experiments", {}).get(name, {})
        if "more_seeds" in own and ("seeds" in theirs or ("seeds" in given and "seeds" not in own)):
            asked = {key: own["more_seeds"][key] for key in theirs.get("more_seeds", {})}
            config["experiments"][name] = own | {"more_seeds": asked}


def _join(config: Section, method: str, experiment: str, fourier: bool) -> None:
    """Add a method to an experiment, and to its traces, tables and figures that list methods."""
    own = config["experiments"][experiment]
    changes: Section = {
        "methods": [*dict.fromkeys([*own.get("methods", config["methods"]), method])]
    }
    if fourier:
        kernel_methods = merged(config["fourier"], own.get("fourier", {}))["methods"]
        changes["fourier"] = {"methods": [*kernel_methods, method]}
    config["experiments"][experiment] = merged(own, changes)
    studies = config["studies"]
    readers = [study for study in studies.values() if "sweep" not in study]
    for spec in readers + [spec for part, _, spec in specs(config) if part != "claims"]:
        read = names_under(studies.get(spec.get("study"), spec), "experiment", "experiments")
        if experiment in read and method not in spec.get("methods", [method]):
            spec["methods"] = [*spec["methods"], method]


def _enter(config: Section, method: str, names: list[str] | None, key: str) -> None:
    """Add a method to some tracks of the benchmark on equal terms, by default to all."""
    tracks = _tracks(config)
    require_known("track", names or [], tracks, f"{key}.tracks")
    for name in names or tracks:
        methods = [*dict.fromkeys([*tracks[name]["methods"], method])]
        tracks[name] = tracks[name] | {"methods": methods}


def _add_solvers(config: Section) -> None:
    """Register each entry of `solvers`, and give it its grid and its place in the experiments."""
    sources: dict[str, str] = {}
    for source, options in config.get("solvers", {}).items():
        options, key = options or {}, f"solvers.{source}"
        method, joins = (
            options.get("name", source.rpartition(":")[2]),
            options.get("joins", _JOINED),
        )
        require_known("experiment", joins, [*config["experiments"], "equal_terms"], f"{key}.joins")
        if sources.setdefault(method, source) != source:
            raise InputError(f"config key `{key}`: {sources[method]} has the same `name`.")
        try:
            register(method, source)
        except InputError as error:
            raise InputError(f"config key `{key}`: {error}") from None
        config["grids"] = merged({method: options.get("grid", {})}, config["grids"])
        for experiment in joins:
            if experiment == "equal_terms":
                _enter(config, method, options.get("tracks"), key)
            else:
                _join(config, method, experiment, options.get("fourier", False))


def _add_datasets(config: Section, given: Mapping[str, Any]) -> None:
    """Put the user's own datasets wherever a user's method goes, but in no list that they wrote."""
    listed = config["experiments"]["table2"].get("datasets", config["datasets"])
    own = [name for name in listed if "format" in given.get("catalogue", {}).get(name, {})]
    entries = [options or {} for options in config.get("solvers", {}).values()]
    joined = {*_JOINED, *(name for options in entries for name in options.get("joins", []))}
    for section in ("experiments", "studies"):
        for name, entry in config[section].items():
            joins = entry.get("experiment", name) in joined and "sweep" not in entry
            if joins and "datasets" in entry.keys() - given.get(section, {}).get(name, {}).keys():
                names = [*dict.fromkeys([*entry["datasets"], *own])]
                config[section][name] = entry | {"datasets": names}


def check_config(
    config: Section,
    schemas: Path,
    given: Mapping[str, Any] | None = None,
    typed: Mapping[str, Any] | None = None,
    arguments: Sequence[str] = (),
) -> dict[str, Section]:
    """Validate and complete `config`, and return each experiment's resolved settings.

    Parameters
    ----------
    config : dict
        The defaults with the user's settings laid over them. It is changed in place.
    schemas : Path
        The folder of the schemas.
    given, typed : mapping, optional
        The user's settings, and those of them that came from the command line. `datasets` there
        restricts every experiment and study. From a file, it spares the lists that files set.
    arguments : sequence of str
        Each `key=value` after `--config`, as it was typed.
    """
    validator = Draft202012Validator(_schema(schemas))
    _restore_text(config, arguments, validator)
    _retype(config, validator)
    error = best_match(validator.iter_errors(config))
    if error is not None:
        path, cause = list(map(str, error.absolute_path)), error.message
        if error.validator == "additionalProperties":
            known = error.schema["properties"]
            path.append(next(str(key) for key in error.instance if key not in known))
            cause = unknown_name("key", path[-1], known)
        elif error.validator == "enum" and isinstance(error.instance, str):
            cause = unknown_name("value", error.instance, error.validator_value)
        elif error.validator == "pattern":
            cause = f"{error.instance!r} is not {error.schema['description']}."
        raise InputError(f"config key `{'.'.join(path)}`: {cause}")
    _keep_given_seeds(config, given or {})
    _add_solvers(config)
    _add_datasets(config, given or {})
    _check_references(config, resolve_experiments(config))
    check_specs(config)
    resolve_tracks(config)
    if given and "datasets" in given:
        _restrict_datasets(config, {} if typed and "datasets" in typed else given)
    return resolve_experiments(config)
