# The checked config, and the resources that rules may ask for.
import importlib.util
import json
import math
import os
import re
from functools import cache

from sparseauc.experiments import protocol
from sparseauc.experiments.configuration import check_config, load_defaults
from sparseauc.experiments.datasets import catalogue
from sparseauc.experiments.reporting.specs import claim_methods, names_under
from sparseauc.core.digests import file_digest, source_digest
from sparseauc.core.errors import InputError
from sparseauc.core.limits import usable_cores
from sparseauc.solvers.registry import registered_source, solver_module

try:
    # --configfile and --config override the shipped defaults key by key.
    GIVEN = dict(config)
    config.update(protocol.merged(load_defaults(ROOT / "config"), GIVEN))
    TYPED = workflow.config_settings
    EXPERIMENTS = check_config(
        config, ROOT / "workflow/schemas", GIVEN, TYPED.config, TYPED.config_args
    )
except InputError as error:
    raise WorkflowError(str(error)) from None

OUT = f"results/{config['name']}" if config["name"] else "results"
WORK = f"{OUT}/work"
DATA_DIRS = [os.path.expanduser(folder) for folder in config["data_dirs"]]
CACHE_DIR = os.path.expanduser(config["cache_dir"])
CATALOGUE, STUDIES, PAPERS = config["catalogue"], config["studies"], config["papers"]
CPU_ENV, GPU_ENV = str(ROOT / "envs/cpu.yaml"), str(ROOT / "envs/gpu.yaml")

# The checks of this run's jobs, as (function, *arguments). They import the solvers, so they wait
# for the run's start, and cost a dry run nothing.
CHECKS_AT_START = {}


def memory(megabytes):
    """A mem_mb resource, from a number or a function of the wildcards, that grows on a retry."""

    def request(wildcards, attempt):
        base = megabytes(wildcards) if callable(megabytes) else megabytes
        return math.ceil(base * attempt)

    return request


def minutes(estimate):
    """A runtime resource, from a number or a function of the wildcards, that grows on a retry."""

    def request(wildcards, attempt):
        return math.ceil((estimate(wildcards) if callable(estimate) else estimate) * attempt)

    return request


def code(script):
    """A parameter that changes with any code that the script imports. Snakemake sees no imports."""
    return lambda wildcards: source_digest(ROOT / f"workflow/scripts/{script}.py")


@cache
def lookup_attempt(record):
    """Rises after a failure, or once a file has moved, so that a lookup's job runs again."""
    if not os.path.exists(record):
        return 1
    found = json.loads(Path(record).read_text())
    return found["attempt"] + (not (found["files"] and all(map(os.path.exists, found["files"]))))


def looked_up(checkpoint, **wildcards):
    return json.loads(Path(checkpoint.get(**wildcards).output[0]).read_text())


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


wildcard_constraints:
    experiment=one_of(EXPERIMENTS),
    study=one_of(STUDIES),
    dataset=r"[^/]+",
    batch=r"all|\d+",
