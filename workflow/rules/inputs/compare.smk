# The names and functions of the `compare` target.
import functools
import time

from sparseauc.experiments.comparison.folders import listed, result_folder
from sparseauc.experiments.grids import axis_values, expand as expand_grid
from sparseauc.core.digests import file_digest
from sparseauc.solvers.registry import method_names

COMPARE = config["compare"]
MINE = result_folder(config["name"], str(config["data"] or "custom"), PAPERS)
KERNEL_METHODS = {kernel: kernel for kernel in ("auto", "additive")}
KERNEL_METHODS |= {f"greedy-{kernel}": kernel for kernel in ("linear", "rbf", "adaptive")}
users_digest = functools.cache(file_digest)


def without_braces(path):
    if re.search("[{}]", path):
        raise WorkflowError(f"{path}: Snakemake reads braces as wildcards. Rename the file.")
    return path


def users_path(key):
    if config[key] is None:
        raise WorkflowError("Name your file: snakemake compare --config data=my.csv label=outcome")
    path = os.path.expanduser(str(config[key]))
    if not os.path.isfile(path):
        hint = f" To score without it: sparseauc predict {MINE}/model.parquet {config['predict']}"
        can_score = key == "data" and config["predict"] and os.path.exists(f"{MINE}/model.parquet")
        raise WorkflowError(f"config key `{key}`: {path} is not a file.{hint * bool(can_score)}")
    return without_braces(path)


def users_file(key):
    """Snakemake fails a job whose input is dated ahead, so such a file counts by its stamp alone."""

    def find(wildcards):
        path = users_path(key)
        return [path] if max(os.stat(path).st_mtime, os.lstat(path).st_mtime) <= time.time() else []

    return find


def file_stamp(key):
    """Snakemake misses a change that leaves a file's date as it was, or makes it older."""
    return lambda wildcards: {"path": users_path(key), "digest": users_digest(users_path(key))}


def users_files_exist(wildcards):
    """Snakemake takes a result whose input has gone as up to date."""
    users_path("data")
    if config["predict"] is not None:
        users_path("predict")
    return []


def contenders():
    known = [*KERNEL_METHODS, *(name for name in method_names() if name != "greedy")]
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
    search = {"method": method, "kernel": KERNEL_METHODS.get(method)}
    if search["kernel"]:
        return search
    grid = expand_grid(config["grids"].get(method, {}))
    if protocol.uses_fourier(config, method):
        grid.setdefault("bandwidth", axis_values(config["fourier"]["bandwidth"]))
    digest = source_digest(solver_module(method))
    return search | {"grid": grid, "rungs": config["tuning"]["rungs"], "code": digest}


def file_megabytes(key):
    """Of the rows as float64, roughly: the file is not read before its job runs."""
    path = users_path(key)
    is_packed = path.lower().endswith((".gz", ".bz2", ".xz", ".zst", ".zip", ".parquet", ".xlsx"))
    return 1e-6 * os.path.getsize(path) * (12 if is_packed else 2)


def spelling_options():
    return {key: config[key] for key in ("header", "decimal", "dayfirst", "encoding", "sheet")}


def compare_item(name, label):
    labels = {"item": label}
    return report(
        f"{MINE}/{name}", caption="../report/compare.rst", category="Your data", labels=labels
    )


COHORT = {"data": f"{MINE}/work/rows.parquet", "splits": f"{MINE}/work/splits.parquet"}
