"""The benchmark's runs on one dataset: computed, or taken from the record by their digest."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from sparseauc.core.splits import capped_rows
from sparseauc.experiments.datasets.prepared import Prepared, Run
from sparseauc.experiments.datasets.splits import FEWEST_POSITIVES, make_runs
from sparseauc.experiments.equal_terms.tracks import ALL_WEIGHTS, DEFAULT_MODEL, grid_size
from sparseauc.experiments.grids import Grid, points
from sparseauc.experiments.limited import is_linear
from sparseauc.experiments.measures import RANKING_MEASURES
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.provenance import commit, processor
from sparseauc.experiments.task import Progress, Record, Task
from sparseauc.families.fourier.maps import FourierMap
from sparseauc.solvers.registry import solver_class

_KEPT = (*RANKING_MEASURES, "fit_seconds", "params", "edge")


def run_digest(data: Prepared, run: Run, method: str, settings: Section) -> str:
    """The same for the same rows, split, method and settings, on any machine.

    The benchmark's other seeds are left out. So is code, or a reworded comment would void every
    shipped run. A test computes some of them again instead, to see that they still hold.
    """
    described = {key: value for key, value in settings.items() if key not in ("seeds", "split")}
    facts = [data.about["digest"], data.about.get("generator"), run.seed, run.fold, method]
    digest = hashlib.sha256(json.dumps([facts, described], sort_keys=True).encode())
    for rows in (run.train, run.test):
        digest.update(np.r_[rows.size, rows].astype("<i8").tobytes())
    return digest.hexdigest()[:16]


def _splits(data: Prepared, settings: Section) -> list[Run]:
    """The runs; none if thinning would leave too few positives."""
    split, seeds = settings["split"], settings["seeds"]
    runs = make_runs(data.positive, split, seeds, inner_folds=0)
    fewest = min(data.positive[run.train].sum() for run in runs)
    return [] if split["positive_share"] and fewest < FEWEST_POSITIVES else runs


def _commonest_words(data: Prepared, run: Run, count: int | None) -> Prepared:
    """Sparse data on the `count` columns that occur in the most training rows."""
    if isinstance(data.X, np.ndarray) or count is None or data.X.shape[1] <= count:
        return data
    occurrences = np.bincount(data.X[run.train].indices, minlength=data.X.shape[1])
    return replace(data, X=data.X[:, np.sort(np.argsort(-occurrences, kind="stable")[:count])])


def _default_model(data: Prepared, run: Run) -> Record:
    from sparseauc.estimators.cross_validated import SparseAUCClassifierCV

    X, positive = data.X[run.train], data.positive[run.train]
    model = SparseAUCClassifierCV(pos_label=True, random_state=run.seed, n_jobs=1)
    if run.fold == 0:  # loading the compiled loops is not timed
        few = capped_rows(positive, 100, 15, 0)
        model.fit(X[few], positive[few])
    started = time.process_time()
    model.fit(X, positive)
    seconds = time.process_time() - started
    labels, scores = data.positive[run.test], model.decision_function(data.X[run.test])
    measured = {name: measure(labels, scores) for name, measure in RANKING_MEASURES.items()}
    costs = {"weights": int(model.k_), "fit_seconds": seconds, "cpu_seconds": seconds}
    return measured | costs | {"ranked": False}


def _untuned(method: str, data: Prepared, run: Run, progress: Progress) -> Record:
    defaults = {"params": "{}", "diverged": False, "unstable": False, "rank": 0, "edge": ""}
    fit = Task(method, data, run, []).solve([defaults], progress)
    costs = {"weights": fit["size"], "cpu_seconds": fit["fit_seconds"]}
    return {key: fit[key] for key in _KEPT} | costs | {"ranked": False}


def searched_grid(method: str, settings: Section) -> Grid:
    """A method's grid. A model that is more than its weights cannot be held to a number of them."""
    if is_linear(solver_class(method)):
        return settings["grid"]
    return {axis: values for axis, values in settings["grid"].items() if axis != "max_weights"}


def _tuned(method: str, data: Prepared, run: Run, settings: Section, progress: Progress) -> Record:
    scaling, grid = settings["scaling"], searched_grid(method, settings)
    if not isinstance(data.X, np.ndarray):  # the other steps would fill in its zeros
        scaling = [step for step in scaling if step == "unit"]
    task = Task(method, data, run, scaling, may_round=False)
    if settings["fourier"]:
        size = settings["fourier"]["D"]
        drawn = FourierMap.draw(data.X.shape[1], size, task.solver_seed)
        task = replace(task, fourier={"D": size, "max_D": None}, feature_map=drawn)
    central = points(grid)[0]
    task.warm_up(task.design(central).problem, central)
    started = time.process_time()
    trials = task.tune(grid, settings["tuning"], progress)
    tuning_seconds = time.process_time() - started
    fit = task.solve(trials, progress)
    params = json.loads(fit["params"])
    if params.get("max_weights") == ALL_WEIGHTS:
        del params["max_weights"]
    return {key: fit[key] for key in _KEPT} | {
        "params": json.dumps(params),
        "weights": fit["size"],
        "passes": fit["epochs"] or None,
        "grid_points": grid_size(grid),
        "cpu_seconds": tuning_seconds + fit["fit_seconds"],
        "ranked": "max_weights" in grid,
    }


def _computed(
    method: str, data: Prepared, run: Run, settings: Section, progress: Progress
) -> Record:
    data = _commonest_words(data.for_seed(run.seed), run, settings["max_words"])
    if method == DEFAULT_MODEL:
        record = _default_model(data, run)
    elif "grid" not in settings:
        record = _untuned(method, data, run, progress)
    else:
        record = _tuned(method, data, run, settings, progress)
    # Further digits of a time are noise, which a record would have to store.
    return record | {key: float(f"{record[key]:.3g}") for key in ("fit_seconds", "cpu_seconds")}


def dataset_runs(
    data: Prepared,
    tracks: Mapping[str, Mapping[str, Section]],
    recorded: Mapping[str, Record],
    progress: Progress,
) -> Iterator[Record]:
    """A record for each track, method and split of a dataset.

    Parameters
    ----------
    data : Prepared
        The dataset.
    tracks : mapping
        For each track, the settings of each method to run.
    recorded : mapping
        Earlier runs by their digest. These are marked `recorded`, and not run again.
    progress : callable
        Takes a message now and then.
    """
    known = {digest: record | {"recorded": True} for digest, record in recorded.items()}
    origin = {"recorded": False, "commit": commit(), "cpu": processor()}
    for track, entrants in tracks.items():
        runs = _splits(data, next(iter(entrants.values())))
        for method, settings in entrants.items():
            for run in runs:
                digest = run_digest(data, run, method, settings)
                if digest not in known:  # tracks share the runs of their references
                    if method == "LightGBM" and not find_spec("lightgbm"):
                        continue
                    progress(f"{method} on the track {track}")
                    known[digest] = _computed(method, data, run, settings, progress) | origin
                yield known[digest] | {
                    "track": track,
                    "dataset": data.about["dataset"],
                    "method": method,
                    "seed": run.seed,
                    "fold": run.fold,
                    "digest": digest,
                    "training_rows": run.train.size,
                    "training_positives": int(data.positive[run.train].sum()),
                }
