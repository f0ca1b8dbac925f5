# The jobs of the benchmark on equal terms. On each dataset, the built-in methods share one job,
# since most of their fits are quicker than starting Python. A user's method has its own.
from sparseauc.experiments.equal_terms.tracks import DEFAULT_MODEL, resolve_tracks

TRACKS = resolve_tracks(config)
RIVALS = "rivals"
SHIPPED_RUNS = (
    Path(config["recorded"] or ROOT / "recorded").expanduser() / "equal_terms/runs.parquet"
)


def entrant_of(method):
    return f"method-{slug(method)}" if registered_source(method) else RIVALS


def entrant_tracks(dataset, entrant):
    """For each track on a dataset, the settings of the methods in one job."""
    tracks = {
        name: {m: own for m, own in track["entrants"].items() if entrant_of(m) == entrant}
        for name, track in TRACKS.items()
        if dataset in track["datasets"]
    }
    return {name: entrants for name, entrants in tracks.items() if entrants}


def entrant_methods(wildcards):
    tracks = entrant_tracks(wildcards.dataset, wildcards.entrant)
    return sorted({method for entrants in tracks.values() for method in entrants} - {DEFAULT_MODEL})


def absent_solvers():
    """The user's methods that are in no track."""
    entered = {registered_source(m) for track in TRACKS.values() for m in track["entrants"]}
    return [source for source in config.get("solvers", {}) if source not in entered]


def check_entrant(track, method, dataset):
    """Try a method's grid, so that a bad one stops the run before any job."""
    from sparseauc.experiments.design import check_grid
    from sparseauc.experiments.equal_terms.runs import searched_grid

    settings = TRACKS[track]["entrants"][method]
    width = settings["fourier"]["D"] if settings["fourier"] else shape(dataset)[1]
    try:
        check_grid(method, searched_grid(method, settings), width)
    except InputError as error:
        raise WorkflowError(f"the grid of {method} on the track {track}: {error}") from None


def equal_terms_inputs(wildcards):
    for track, entrants in entrant_tracks(wildcards.dataset, wildcards.entrant).items():
        for method, settings in entrants.items():
            if "grid" in settings:
                CHECKS_AT_START[check_entrant, track, method, wildcards.dataset] = None
    return {
        "data": f"{WORK}/data/{wildcards.dataset}.parquet",
        "shipped": [str(SHIPPED_RUNS)] if wildcards.source == "shipped" else [],
    }


def benchmark_status(wildcards=None):
    """Each dataset of the benchmark, with None or the reason that it is unavailable."""
    datasets = [dataset for track in TRACKS.values() for dataset in track["datasets"]]
    if not datasets:
        raise WorkflowError(
            f"config key `datasets`: equal_terms uses none of {config['datasets']}."
        )
    return {dataset: why_unavailable(dataset) for dataset in datasets}


def leaderboard_runs(wildcards):
    """Both targets write one page. Only `equal_terms` computes the rivals' shipped runs again."""
    takes_shipped = "equal_terms" not in workflow.dag_settings.targets
    entrants = dict.fromkeys(entrant_of(m) for track in TRACKS.values() for m in track["entrants"])
    files = []
    for dataset, reason in benchmark_status().items():
        for entrant in entrants:
            source = "shipped" if takes_shipped and entrant == RIVALS else "computed"
            if not reason and entrant_tracks(dataset, entrant):
                files.append(f"{WORK}/equal_terms/{source}/{dataset}/{entrant}.parquet")
    return files
