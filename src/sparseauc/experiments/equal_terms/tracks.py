"""The benchmark's tracks, resolved from the config. Light on imports: the Snakefile uses it."""

import math
from collections.abc import Mapping
from typing import Any

from sparseauc.core.errors import InputError
from sparseauc.experiments.grids import Grid, expand
from sparseauc.experiments.protocol import Section, require_known
from sparseauc.solvers.registry import method_names, registered_source

DEFAULT_MODEL = "default model"
THINNED = "_thinned"  # ends the name of a track's twin, whose training positives are thinned
ALL_WEIGHTS = 2**31  # a limit that never binds: a parameter `k` becomes the number of columns
_SET_BY_THE_TRACK = {
    "k": "the number of weights",
    "k_share": "the number of weights",
    "max_weights": "the number of weights",
    "passes": "the number of passes",
    "max_passes": "the number of passes",
    "bandwidth": "the features",
}


def _grid(config: Mapping[str, Any], name: str, method: str) -> Grid:
    """A method's grid on a track: the track's own, else the benchmark's, else its usual one."""
    benchmark, source = config["equal_terms"], registered_source(method)
    places = {
        f"equal_terms.tracks.{name}.grids.{method}": benchmark["tracks"][name].get("grids", {}),
        f"equal_terms.grids.{method}": benchmark["grids"],
        f"solvers.{source}.grid" if source else f"grids.{method}": {method: {}} | config["grids"],
    }
    key = next(key for key, grids in places.items() if method in grids)
    grid = expand(places[key][method])
    if axis := next((axis for axis in grid if axis in _SET_BY_THE_TRACK), None):
        advice = "Remove this axis"
        if not key.startswith("equal_terms."):
            advice += f", or give the benchmark a grid without it in `equal_terms.grids.{method}`"
        raise InputError(
            f"config key `{key}.{axis}`: on equal terms the track sets {_SET_BY_THE_TRACK[axis]}, "
            f"so a grid cannot. {advice}."
        )
    if (count := grid_size(grid)) > benchmark["grid_points"]:
        raise InputError(
            f"config key `{key}`: {count} grid points, but on equal terms every method gets "
            f"{benchmark['grid_points']}. Shorten an axis."
        )
    return grid


def grid_size(grid: Grid) -> int:
    """The number of points in a grid."""
    return math.prod(map(len, grid.values()))


def _check_names(config: Mapping[str, Any]) -> None:
    benchmark, methods = config["equal_terms"], method_names()
    if source := registered_source(DEFAULT_MODEL):
        raise InputError(
            f"config key `solvers.{source}.name`: {DEFAULT_MODEL!r} is the name of a reference. "
            "Give yours another."
        )
    known = [*methods, DEFAULT_MODEL]
    require_known("method", benchmark["references"], known, "equal_terms.references")
    require_known("method", benchmark["grids"], methods, "equal_terms.grids")
    for name, track in benchmark["tracks"].items():
        key = f"equal_terms.tracks.{name}"
        require_known("dataset", track["datasets"], config["catalogue"], f"{key}.datasets")
        require_known("method", track["methods"], methods, f"{key}.methods")
        require_known("method", track.get("grids", {}), methods, f"{key}.grids")
        require_known(
            "method of this track", [track["control"]], track["methods"], f"{key}.control"
        )


def resolve_tracks(config: Mapping[str, Any]) -> dict[str, Section]:
    """Each track and its thinned twin, with `entrants`: all that decides each method's runs.

    A reference has no grid. It is fitted with its defaults, on the rows as they are.
    """
    _check_names(config)
    benchmark, tracks = config["equal_terms"], {}
    for name, track in benchmark["tracks"].items():
        limits = {
            "max_weights": [track.get("max_weights") or ALL_WEIGHTS],
            "max_passes": [benchmark["passes"]],
        }
        if track.get("fourier"):
            limits["bandwidth"] = [track["fourier"]["bandwidth"]]
        for suffix, share in (("", None), (THINNED, benchmark["thinned_share"])):
            rows = {
                "seeds": benchmark["seeds"],
                "split": config["split"] | benchmark["split"] | {"positive_share": share},
                "max_words": benchmark["max_words"],
            }
            terms = rows | {
                "tuning": benchmark["tuning"],
                "scaling": track["scaling"],
                "fourier": track.get("fourier"),
            }
            entrants = {
                method: terms | {"grid": _grid(config, name, method) | limits}
                for method in track["methods"]
            }
            tracks[name + suffix] = {
                "title": track["title"] + (f", {100 * share:g}% positives" if share else ""),
                "datasets": track["datasets"],
                "control": track["control"],
                "entrants": dict.fromkeys(benchmark["references"], rows) | entrants,
            }
    return tracks
