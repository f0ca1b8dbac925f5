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
_ALL_WEIGHTS = 2**31


def _grid(config: Mapping[str, Any], name: str, method: str) -> Grid:
    """A method's grid on a track: the track's own, else the benchmark's, else its usual one."""
    benchmark, source = config["equal_terms"], registered_source(method)
    places = {
        f"equal_terms.tracks.{name}.grids.{method}": benchmark["tracks"][name].get("grids", {}),
        f"equal_terms.grids.{method}": benchmark["grids"],
        f"solvers.{source}.grid" if source else f"grids.{method}": {method: {}} | config["grids"],
    }
    key = next(key for key, grids in places.items() if method in grids)
    axes = expand(places[key][method])
    # The track sets these.
    grid = {
        axis: axes[axis] for axis in axes if axis not in ("k", "k_share", "passes", "bandwidth")
    }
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
            "max_weights": [track.get("max_weights") or _ALL_WEIGHTS],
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
