# The checked config, and the functions that the rules use to name files and resources.
import importlib.util
import math
import os
import re
from functools import cache

from sparseauc import protocol
from sparseauc.configuration import check_config, load_defaults
from sparseauc.data import catalogue
from sparseauc.digests import source_digest
from sparseauc.errors import InputError
from sparseauc.machine import usable_cores, usable_memory_mb
from sparseauc.solvers.registry import solver_module

try:
    # --configfile and --config override the shipped defaults key by key.
    config.update(protocol.merged(load_defaults(ROOT / "config"), config))
    EXPERIMENTS = check_config(config, ROOT / "workflow/schemas")
except InputError as error:
    raise WorkflowError(str(error)) from None

OUT = f"results/{config['name']}" if config["name"] else "results"
WORK = f"{OUT}/work"
DATA_DIRS = [os.path.expanduser(folder) for folder in config["data_dirs"]]
CACHE_DIR = os.path.expanduser(config["cache_dir"])
CATALOGUE, STUDIES, PAPERS = config["catalogue"], config["studies"], config["papers"]
CPU_ENV, GPU_ENV = str(ROOT / "envs/cpu.yaml"), str(ROOT / "envs/gpu.yaml")

# Snakemake trusts --cores and ignores mem_mb unless it is given a total. A run on this machine
# gets the machine's limits; a cluster run, which always has --jobs, is left to its scheduler.
MEMORY_LIMIT = math.inf
if workflow.is_main_process and workflow.nodes is None:
    given = workflow.global_resources.get("mem_mb")
    MEMORY_LIMIT = given.value if given and given.value else int(0.85 * usable_memory_mb())
    workflow.register_resource("mem_mb", MEMORY_LIMIT)
    if workflow.resource_settings.cores:
        workflow.register_resource("_cores", min(workflow.resource_settings.cores, usable_cores()))


def lift_local_rate_limit():
    """The limit protects a cluster. In Snakemake 9.27 its timers multiply with every finished job,
    and after a few hundred jobs they take a core of their own."""
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


def memory(megabytes):
    """A mem_mb resource, from a number or a function of the wildcards, that grows on a retry."""

    def request(wildcards, attempt):
        base = megabytes(wildcards) if callable(megabytes) else megabytes
        return min(math.ceil(base * attempt), MEMORY_LIMIT)

    return request


def minutes(estimate):
    """A runtime resource, from a number or a function of the wildcards, that grows on a retry."""

    def request(wildcards, attempt):
        return math.ceil((estimate(wildcards) if callable(estimate) else estimate) * attempt)

    return request


@cache
def script_digest(*names):
    """Digest of helper modules in workflow/scripts, whose edits Snakemake does not notice."""
    from sparseauc.digests import file_digest

    return [file_digest(ROOT / f"workflow/scripts/{name}.py")[:16] for name in names]


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


# ---- Datasets


def local_copy(dataset):
    return catalogue.locate(CATALOGUE[dataset], DATA_DIRS, CACHE_DIR)


@cache
def present_at_start(dataset):
    return local_copy(dataset) is not None


@cache
def download_attempt(dataset):
    """New on each invocation that finds an earlier record, so that a failure is never cached."""
    record = Path(f"{WORK}/downloads/{dataset}.txt")
    return record.stat().st_mtime_ns if record.exists() else 0


def why_unavailable(dataset):
    """None once the dataset's files are at hand. May wait for the `download` checkpoint."""
    if present_at_start(dataset):
        return None
    reason = catalogue.download_obstacle(CATALOGUE[dataset], config["offline"])
    if reason is None:
        reason = Path(checkpoints.download.get(dataset=dataset).output[0]).read_text()
    if not reason:
        return None
    return catalogue.unavailable_message(dataset, CATALOGUE[dataset], reason, DATA_DIRS)


def pending_downloads(datasets):
    """The records of every download worth trying."""
    wanted = [
        dataset
        for dataset in datasets
        if not present_at_start(dataset)
        and not catalogue.download_obstacle(CATALOGUE[dataset], config["offline"])
    ]
    return [f"{WORK}/downloads/{dataset}.txt" for dataset in wanted]


def dataset_status(experiment):
    """Each row of the experiment, with None or the reason that it is unavailable."""
    settings = EXPERIMENTS[experiment]
    status = {dataset: why_unavailable(dataset) for dataset in settings["datasets"]}
    if all(status.values()):
        status |= {dataset: why_unavailable(dataset) for dataset in settings.get("fallback", [])}
    return status


def available(experiment):
    return [dataset for dataset, reason in dataset_status(experiment).items() if not reason]


def source_files(wildcards):
    copy = local_copy(wildcards.dataset)
    if copy is None:
        reason = why_unavailable(wildcards.dataset)
        raise WorkflowError(reason)
    return copy[1]


def marker_file(wildcards):
    name = (local_copy(wildcards.dataset) or [{}])[0].get("markers")
    return name and catalogue.find_file(name, DATA_DIRS) or []


@cache
def shape(dataset):
    entry = (local_copy(dataset) or [CATALOGUE[dataset]])[0]
    return min(entry["rows"], entry.get("sample") or math.inf), entry["features"]


def dataset_megabytes(dataset):
    rows, features = shape(dataset)
    return 4e-6 * rows * (min(features, 1000) if CATALOGUE[dataset].get("sparse") else features)


def reading_megabytes(wildcards):
    whole = CATALOGUE[wildcards.dataset]["rows"] / shape(wildcards.dataset)[0]
    return 600 + 12 * whole * dataset_megabytes(wildcards.dataset)


# ---- Experiments


def slug(method):
    return method.replace(" ", "_")


def method_of(wildcards):
    return next(
        m for m in EXPERIMENTS[wildcards.experiment]["methods"] if slug(m) == wildcards.method
    )


def installed_methods(experiment):
    missing = [] if importlib.util.find_spec("lightgbm") else ["LightGBM"]
    return [method for method in EXPERIMENTS[experiment]["methods"] if method not in missing]


def feature_count(experiment, dataset, method, rows=None):
    settings = EXPERIMENTS[experiment]
    if not protocol.uses_fourier(settings, method):
        return shape(dataset)[1]
    rows = rows or protocol.training_rows(settings["split"], shape(dataset)[0])
    return protocol.fourier_size(settings["fourier"], rows)


def batches(experiment, dataset):
    """One job for all seeds; or one per seed, where Fourier features make a seed slow."""
    settings = EXPERIMENTS[experiment]
    rows = protocol.training_rows(settings["split"], shape(dataset)[0])
    large = rows * protocol.fourier_size(settings["fourier"], rows) > 5e7
    return lambda method: (
        settings["seeds"] if large and protocol.uses_fourier(settings, method) else ["all"]
    )


def method_files(stage, experiment, dataset, method):
    folder = f"{WORK}/{experiment}/{dataset}/{slug(method)}"
    return [f"{folder}/{stage}-{batch}.parquet" for batch in batches(experiment, dataset)(method)]


def experiment_fits(wildcards):
    return [
        path
        for dataset in available(wildcards.experiment)
        for method in installed_methods(wildcards.experiment)
        for path in method_files("fit", wildcards.experiment, dataset, method)
    ]


def experiment_datasets(wildcards):
    return [f"{WORK}/data/{dataset}.parquet" for dataset in available(wildcards.experiment)]


def task_inputs(experiment, dataset, methods):
    folder, settings = f"{WORK}/{experiment}/{dataset}", EXPERIMENTS[experiment]
    inputs = {"data": f"{WORK}/data/{dataset}.parquet", "splits": f"{folder}/splits.parquet"}
    if any(protocol.uses_fourier(settings, method) for method in methods):
        inputs["maps"] = f"{folder}/maps.parquet"
    return inputs


def fit_inputs(wildcards):
    return task_inputs(wildcards.experiment, wildcards.dataset, [method_of(wildcards)])


def tune_inputs(wildcards):
    inputs = fit_inputs(wildcards)
    source = protocol.bandwidth_source(EXPERIMENTS[wildcards.experiment], method_of(wildcards))
    if source:
        inputs["bandwidths"] = method_files("grid", wildcards.experiment, wildcards.dataset, source)
    return inputs


def feature_sizes(experiment):
    return {key: EXPERIMENTS[experiment]["fourier"][key] for key in ("D_share", "D", "max_D")}


def task_settings(experiment, method):
    """All that a fit depends on besides its files, so that a change reruns just those fits."""
    settings = EXPERIMENTS[experiment]
    return {
        "method": method,
        "scaling": settings["scaling"],
        "fourier": feature_sizes(experiment) if protocol.uses_fourier(settings, method) else None,
        "code": source_digest(solver_module(method), "sparseauc.experiment"),
        "scripts": script_digest("tasks"),
    }


def check_planned_grids():
    """Try the grid of every tuning job that is about to run, so that a bad one stops the run now."""
    for job in workflow.dag.needrun_jobs():
        if job.rule.name == "tune":
            from sparseauc.preflight import check_grid

            method, dataset = method_of(job.wildcards), job.wildcards.dataset
            try:
                check_grid(
                    method,
                    job.params.grid,
                    feature_count(job.wildcards.experiment, dataset, method),
                )
            except InputError as error:
                raise WorkflowError(f"config key `grids.{method}`, on {dataset}: {error}") from None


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
    return 600 + 6 * dataset_megabytes(wildcards.dataset) + 0.9 * matrix_megabytes(wildcards)


def tune_megabytes(wildcards):
    rows = EXPERIMENTS[wildcards.experiment]["tuning"]["max_rows"]
    return 600 + 6 * dataset_megabytes(wildcards.dataset) + matrix_megabytes(wildcards, rows)


def job_minutes(megabytes, minutes_per_gigabyte):
    """A generous time limit, from the bytes that each run streams."""

    def estimate(wildcards):
        settings = EXPERIMENTS[wildcards.experiment]
        runs = (len(settings["seeds"]) if wildcards.batch == "all" else 1) * (
            settings["split"]["folds"] or 1
        )
        return 10 + runs * (1 + minutes_per_gigabyte * (megabytes(wildcards) - 600) / 1000)

    return minutes(estimate)


# ---- Studies


def study_methods(study):
    known = installed_methods(STUDIES[study]["experiment"])
    return [method for method in STUDIES[study].get("methods", known) if method in known]


def study_inputs(wildcards):
    study, methods = STUDIES[wildcards.study], study_methods(wildcards.study)
    inputs = task_inputs(study["experiment"], wildcards.dataset, methods)
    tuned = methods if study.get("tuned", True) else []
    grids = [method_files("grid", study["experiment"], wildcards.dataset, m) for m in tuned]
    return inputs | {"grids": sum(grids, [])}


def study_megabytes(wildcards):
    rows, experiment = shape(wildcards.dataset)[0], STUDIES[wildcards.study]["experiment"]
    widths = [
        feature_count(experiment, wildcards.dataset, m) for m in study_methods(wildcards.study)
    ]
    dense = (
        0 if CATALOGUE[wildcards.dataset].get("sparse") else 24e-6 * rows * max(widths, default=0)
    )
    return 700 + 6 * dataset_megabytes(wildcards.dataset) + dense


def study_files(study):
    datasets = (
        STUDIES[study].get("datasets") or EXPERIMENTS[STUDIES[study]["experiment"]]["datasets"]
    )
    usable = [
        dataset for dataset in datasets if study_methods(study) and not why_unavailable(dataset)
    ]
    return [f"{WORK}/studies/{study}/{dataset}.parquet" for dataset in usable]


# ---- Tables and figures


def runs_file(experiment):
    return f"{WORK}/{experiment}/runs.parquet"


def table_spec(wildcards):
    return PAPERS[wildcards.paper]["tables"][wildcards.table]


def table_source(wildcards):
    spec = table_spec(wildcards)
    stem = "datasets" if spec["kind"] == "datasets" else "runs"
    return f"{WORK}/{spec['experiment']}/{stem}.parquet"


def figure_spec(wildcards):
    return PAPERS[wildcards.paper]["figures"][wildcards.figure]


def figure_sources(wildcards):
    spec = figure_spec(wildcards)
    return (
        study_files(spec["study"]) if "study" in spec else list(map(runs_file, spec["experiments"]))
    )


def paper_items(part):
    return [
        (paper, name, spec)
        for paper in PAPERS
        for name, spec in PAPERS[paper].get(part, {}).items()
    ]


def comparison_files(papers):
    tables = paper_items("tables")
    return [
        f"{OUT}/{p}/{name}_vs_paper.csv"
        for p, name, spec in tables
        if p in papers and "published" in spec
    ]


def paper_files(paper):
    tables = [f"{OUT}/{paper}/{name}.csv" for name in PAPERS[paper].get("tables", {})]
    figures = [f"{OUT}/{paper}/{name}.png" for name in PAPERS[paper].get("figures", {})]
    return tables + figures + comparison_files([paper]) + [f"{OUT}/table2.csv"] * (paper == "csht")


def finished_experiments():
    return [path for path in map(runs_file, EXPERIMENTS) if os.path.exists(path)]


def refresh_runs():
    """Bring runs.parquet up to date. As a rule, it would have to name its experiments in advance."""
    sources, target = finished_experiments(), Path(f"{OUT}/runs.parquet")
    if sources and (
        not target.exists() or max(map(os.path.getmtime, sources)) > target.stat().st_mtime
    ):
        from sparseauc.artifacts import join_tables

        join_tables(sources, target)


HEADLINE_FILES = [
    "table2_vs_paper.csv",
    *expand("table{n}.{suffix}", n=[1, 2], suffix=["csv", "md", "tex"]),
]


wildcard_constraints:
    experiment=one_of(EXPERIMENTS),
    study=one_of(STUDIES),
    dataset=r"[^/]+",
    batch=r"all|\d+",
