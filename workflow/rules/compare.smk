# Tune and compare the methods on a user's file.
from sparseauc.comparison.folders import listed, result_folder
from sparseauc.grids import axis_values, expand as expand_grid
from sparseauc.solvers.registry import method_names

COMPARE = config["compare"]
MINE = result_folder(config["name"], str(config["data"] or "custom"), PAPERS)
GREEDY_KERNELS = {f"greedy-{kernel}": kernel for kernel in ("linear", "rbf", "adaptive")}


def users_file(key):
    def find(wildcards):
        if config[key] is None:
            raise WorkflowError(
                "Name your file: snakemake compare --config data=my.csv label=outcome"
            )
        path = os.path.expanduser(str(config[key]))
        if not os.path.isfile(path):
            raise WorkflowError(f"config key `{key}`: {path} is not a file.")
        return path

    return find


def file_stamp(key):
    """Snakemake misses a file that is replaced by an older one."""

    def stamp(wildcards):
        status = os.stat(users_file(key)(wildcards))
        return [status.st_size, status.st_mtime_ns]

    return stamp


def contenders():
    known = [*GREEDY_KERNELS, *(name for name in method_names() if name != "greedy")]
    try:
        protocol.require_known("method", COMPARE["methods"], known, "compare.methods")
    except InputError as error:
        raise WorkflowError(str(error)) from None
    missing = [] if importlib.util.find_spec("lightgbm") else ["LightGBM"]
    return {slug(method): method for method in COMPARE["methods"] if method not in missing}


def contender_files(kind):
    return lambda wildcards: [f"{MINE}/work/{kind}/{name}.parquet" for name in contenders()]


def contender_search(wildcards):
    method = contenders()[wildcards.contender]
    search = {"method": method, "kernel": GREEDY_KERNELS.get(method)}
    if search["kernel"]:
        return search | {"code": source_digest("sparseauc.solvers.greedy")}
    grid = expand_grid(config["grids"].get(method, {}))
    if protocol.uses_fourier(config, method):
        grid.setdefault("bandwidth", axis_values(config["fourier"]["bandwidth"]))
    code = source_digest(solver_module(method))
    return search | {"grid": grid, "rungs": config["tuning"]["rungs"], "code": code}


def file_megabytes(key):
    """Of the rows as float64, roughly: the file is not read before its job runs."""
    path = users_file(key)(None)
    is_packed = path.lower().endswith((".gz", ".bz2", ".xz", ".zip", ".parquet"))
    return 1e-6 * os.path.getsize(path) * (12 if is_packed else 2)


def spelling_options():
    return {key: config[key] for key in ("header", "decimal", "dayfirst")}


def compare_item(name, label):
    labels = {"item": label}
    return report(
        f"{MINE}/{name}", caption="../report/compare.rst", category="Your data", labels=labels
    )


COHORT = {"data": f"{MINE}/work/rows.parquet", "splits": f"{MINE}/work/splits.parquet"}


rule compare:
    """Tune and compare the methods on your own file: --config data=my.csv label=outcome."""
    input:
        f"{MINE}/comparison.csv",
        f"{MINE}/roc.png",
        [f"{MINE}/predictions.csv"] if config["predict"] is not None else [],


rule compare_prepare:
    input:
        users_file("data"),
    output:
        **COHORT,
    log:
        f"{MINE}/logs/compare_prepare.log",
    benchmark:
        f"{MINE}/benchmarks/compare_prepare.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(lambda wildcards: 600 + 4 * file_megabytes("data")),
        runtime=minutes(lambda wildcards: 10 + file_megabytes("data") / 100),
    params:
        reading={
            "label": config["label"],
            "positive": config["positive"],
            "drop": listed(config["drop"]),
            "categories": listed(config["categories"]),
            **spelling_options(),
        },
        split={key: config[key] for key in ("time", "group", "id")}
        | {key: COMPARE[key] for key in ("seed", "test_share", "folds", "max_rows")},
        stamp=file_stamp("data"),
        code=lambda wildcards: source_digest("sparseauc.comparison.cohort"),
    script:
        "../scripts/compare_prepare.py"


rule compare_fit:
    input:
        **COHORT,
    output:
        scores=f"{MINE}/work/scores/{{contender}}.parquet",
        model=f"{MINE}/work/models/{{contender}}.parquet",
    log:
        f"{MINE}/logs/compare_fit/{{contender}}.log",
    benchmark:
        f"{MINE}/benchmarks/compare_fit/{{contender}}.tsv"
    wildcard_constraints:
        contender=one_of(map(slug, COMPARE["methods"])),
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(lambda wildcards: 1000 + 5 * file_megabytes("data")),
        runtime=minutes(lambda wildcards: 30 + file_megabytes("data") / 10),
    params:
        search=contender_search,
        limits={key: COMPARE[key] for key in ("seed", "max_k", "max_D", "max_kernel_rows")},
        code=lambda wildcards: source_digest("sparseauc.comparison.contenders"),
    script:
        "../scripts/compare_fit.py"


rule compare_table:
    input:
        **COHORT,
        scores=contender_files("scores"),
        models=contender_files("models"),
    output:
        table=multiext(f"{MINE}/comparison", ".csv", ".md"),
        page=compare_item("comparison.html", "comparison"),
        features=compare_item("features.csv", "chosen features"),
        model=f"{MINE}/model.parquet",
    log:
        f"{MINE}/logs/compare_table.log",
    benchmark:
        f"{MINE}/benchmarks/compare_table.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(lambda wildcards: 600 + file_megabytes("data")),
        runtime=minutes(10),
    params:
        budget=COMPARE["alert_budget"],
        code=lambda wildcards: source_digest("sparseauc.comparison.measures", "sparseauc.tables"),
    script:
        "../scripts/compare_table.py"


rule compare_figures:
    input:
        contender_files("scores"),
    output:
        roc=compare_item("roc.png", "ROC curves"),
        sizes=compare_item("auc_vs_k.png", "AUC against k"),
    log:
        f"{MINE}/logs/compare_figures.log",
    benchmark:
        f"{MINE}/benchmarks/compare_figures.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(800),
        runtime=minutes(10),
    params:
        code=lambda wildcards: script_digest("style"),
    script:
        "../scripts/compare_figures.py"


rule compare_predict:
    input:
        rows=users_file("predict"),
        data=COHORT["data"],
        model=f"{MINE}/model.parquet",
    output:
        f"{MINE}/predictions.csv",
    log:
        f"{MINE}/logs/compare_predict.log",
    benchmark:
        f"{MINE}/benchmarks/compare_predict.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(lambda wildcards: 600 + 5 * file_megabytes("predict")),
        runtime=minutes(lambda wildcards: 10 + file_megabytes("predict") / 100),
    params:
        id=config["id"],
        spelling=spelling_options(),
        stamp=file_stamp("predict"),
    script:
        "../scripts/compare_predict.py"
