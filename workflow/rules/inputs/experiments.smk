# The files, parameters and resources of tuning, solving and study jobs.


def slug(method):
    return method.replace(" ", "_")


def experiment_of(wildcards):
    return wildcards.get("experiment") or STUDIES[wildcards.study]["experiment"]


def method_of(wildcards):
    methods = EXPERIMENTS[experiment_of(wildcards)]["methods"]
    return next(method for method in methods if slug(method) == wildcards.method)


def installed_methods(experiment):
    missing = [] if importlib.util.find_spec("lightgbm") else ["LightGBM"]
    return [method for method in EXPERIMENTS[experiment]["methods"] if method not in missing]


def feature_count(experiment, dataset, method, rows=None):
    settings = EXPERIMENTS[experiment]
    if not protocol.uses_fourier(settings, method):
        return shape(dataset)[1]
    rows = rows or protocol.training_rows(settings["split"], shape(dataset)[0])
    return protocol.fourier_size(settings["fourier"], rows)


def batches(experiment, dataset, method):
    """One job for all seeds; or one per seed, where Fourier features would make that job long."""
    settings = EXPERIMENTS[experiment]
    seeds = protocol.seeds_of(settings, dataset)
    rows = protocol.training_rows(settings["split"], shape(dataset)[0])
    cells = rows * protocol.fourier_size(settings["fourier"], rows)
    if len(seeds) * cells > 1.5e9 and protocol.uses_fourier(settings, method):
        return seeds
    return ["all"]


@cache
def home(experiment, dataset, method):
    """The experiment whose fits serve: Table 2, if it runs the method in just the same way."""

    def recipe(name):
        own = EXPERIMENTS[name]
        if method in own["methods"] and not protocol.bandwidth_source(own, method):
            grid = protocol.method_grid(own, method)
            seeds = protocol.seeds_of(own, dataset)
            return task_settings(name, method), grid, seeds, own["split"], own["tuning"]
        return name

    return "table2" if recipe(experiment) == recipe("table2") else experiment


def method_files(stage, experiment, dataset, method):
    folder = f"{WORK}/{home(experiment, dataset, method)}/{dataset}/{slug(method)}"
    return [f"{folder}/{stage}-{batch}.parquet" for batch in batches(experiment, dataset, method)]


def experiment_fits(wildcards):
    return [
        path
        for dataset in available(wildcards.experiment)
        for method in installed_methods(wildcards.experiment)
        for path in method_files("fit", wildcards.experiment, dataset, method)
    ]


def experiment_datasets(wildcards):
    return [f"{WORK}/data/{dataset}.parquet" for dataset in available(wildcards.experiment)]


def task_inputs(wildcards):
    """The files that any fit reads. Its settings are checked when the run starts."""
    experiment, dataset, method = experiment_of(wildcards), wildcards.dataset, method_of(wildcards)
    CHECKS_AT_START[check_settings, experiment, dataset, method, wildcards.get("study")] = None
    folder = f"{WORK}/{experiment}/{dataset}"
    inputs = {"data": f"{WORK}/data/{dataset}.parquet", "splits": f"{folder}/splits.parquet"}
    if protocol.uses_fourier(EXPERIMENTS[experiment], method):
        inputs["maps"] = f"{folder}/maps.parquet"
    return inputs


def fit_inputs(wildcards):
    source = protocol.bandwidth_source(EXPERIMENTS[wildcards.experiment], method_of(wildcards))
    grids = method_files("grid", wildcards.experiment, wildcards.dataset, source) if source else []
    return task_inputs(wildcards) | {"bandwidths": grids}


def feature_sizes(experiment):
    return {key: EXPERIMENTS[experiment]["fourier"][key] for key in ("D_share", "D", "max_D")}


@cache
def task_settings(experiment, method):
    """All that a fit depends on besides its files, so that a change reruns just those fits."""
    settings, source = EXPERIMENTS[experiment], registered_source(method)
    return {
        "method": method,
        **({"source": source} if source else {}),
        "scaling": settings["scaling"],
        "fourier": feature_sizes(experiment) if protocol.uses_fourier(settings, method) else None,
        "code": source_digest(solver_module(method)),
    }


def check_settings(experiment, dataset, method, study=None):
    """Try the settings of a fit, so that a bad one stops the run before any job."""
    from sparseauc.experiments.design import check_grid
    from sparseauc.experiments.studies import check_study

    width, source = feature_count(experiment, dataset, method), registered_source(method)
    key = f"studies.{study}" if study else f"solvers.{source}" if source else f"grids.{method}"
    try:
        if study:
            check_study(STUDIES[study], method, study_methods(study), width)
        else:
            check_grid(method, protocol.method_grid(EXPERIMENTS[experiment], method), width)
    except InputError as error:
        raise WorkflowError(f"config key `{key}`, on {dataset}: {error}") from None


def matrix_megabytes(wildcards, rows=None):
    """The Fourier feature matrices of a fit on `rows` rows, or on all."""
    method, total = method_of(wildcards), shape(wildcards.dataset)[0]
    if not protocol.uses_fourier(EXPERIMENTS[wildcards.experiment], method):
        return 0
    rows = rows and min(rows, total)
    return (
        4e-6
        * (rows or total)
        * feature_count(wildcards.experiment, wildcards.dataset, method, rows)
    )


def fit_megabytes(wildcards):
    # Training rows in 8 bits, with a copy of a quarter of their columns, take a quarter of the room.
    is_rounded = method_of(wildcards) in protocol.READ_8_BITS
    is_centred = "center" in EXPERIMENTS[wildcards.experiment]["scaling"]
    share = 0.22 if is_rounded and is_centred else 0.9
    return 600 + 6 * dataset_megabytes(wildcards.dataset) + share * matrix_megabytes(wildcards)


def fit_minutes(wildcards):
    """A generous time limit, from the bytes that each run streams."""
    settings = EXPERIMENTS[wildcards.experiment]
    seeds = len(protocol.seeds_of(settings, wildcards.dataset)) if wildcards.batch == "all" else 1
    tuning = matrix_megabytes(wildcards, settings["tuning"]["max_rows"])
    streamed = 42 * dataset_megabytes(wildcards.dataset) + 6 * tuning + matrix_megabytes(wildcards)
    return 20 + seeds * (settings["split"]["folds"] or 1) * (2 + streamed / 100)


def study_methods(study):
    known = installed_methods(STUDIES[study]["experiment"])
    return [method for method in STUDIES[study].get("methods", known) if method in known]


def study_settings(wildcards):
    """A study without its lists, so that a further method or dataset reruns no other."""
    study = STUDIES[wildcards.study]
    return {key: study[key] for key in study if key not in ("datasets", "methods")}


def study_inputs(wildcards):
    grids = method_files("grid", experiment_of(wildcards), wildcards.dataset, method_of(wildcards))
    return task_inputs(wildcards) | {
        "grids": grids if STUDIES[wildcards.study].get("tuned", True) else []
    }


def study_megabytes(wildcards):
    dataset = wildcards.dataset
    width = feature_count(experiment_of(wildcards), dataset, method_of(wildcards))
    dense = 0 if CATALOGUE[dataset].get("sparse") else 24e-6 * shape(dataset)[0] * width
    return 700 + 6 * dataset_megabytes(dataset) + dense


def study_datasets(study):
    return STUDIES[study].get("datasets", EXPERIMENTS[STUDIES[study]["experiment"]]["datasets"])


def study_file(study, dataset, method):
    return f"{WORK}/studies/{study}/{dataset}/{slug(method)}.parquet"


def study_files(study):
    return [
        study_file(study, dataset, method)
        for dataset in study_datasets(study)
        for method in study_methods(study)
        if not why_unavailable(dataset)
    ]
