# The files, parameters and resources of Table 3's jobs.
from sparseauc.attack import plan as attack_plan

ATTACK, ATTACK_WORK = config["attack"], f"{OUT}/work/attack"
ATTACK_RUN = "{model}/{row}/{budget}/seed{seed}"
ATTACK_WILDCARDS = {"model": r"[^/]+", "row": r"[^/]+", "budget": r"linf|k[\d.]+", "seed": r"\d+"}


@cache
def attack_runs():
    if not all(map(importlib.util.find_spec, ["torch", "timm"])) and not any(
        method.name == "CONDA" for method in workflow.deployment_settings.deployment_method
    ):
        raise WorkflowError('Table 3 needs torch: pip install ".[attack]"')
    try:
        return attack_plan.distinct_runs(ATTACK)
    except InputError as error:
        raise WorkflowError(str(error)) from None


def attack_source_file(source):
    return f"{ATTACK_WORK}/sources/{source}.json"


def attack_source(source):
    found = looked_up(checkpoints.attack_locate, source=source)
    if found["reason"] and config["strict"]:
        raise WorkflowError(found["reason"])
    return found


def attack_source_files(source):
    found = attack_source(source)
    if found["reason"]:
        raise WorkflowError(found["reason"])
    return found["files"]


def attack_status(wildcards=None):
    """Each network, with None or the reason that it is unavailable."""
    attack_runs()
    return {
        model: attack_source(model)["reason"] or attack_source("images")["reason"]
        for model in ATTACK["models"]
    }


def attack_results(stage):
    """Input function: a stage's file for every run on every network that is available."""
    return lambda wildcards: [
        f"{ATTACK_WORK}/{model}/{run.method}/{run.budget}/seed{seed}/{stage}.parquet"
        for model, reason in attack_status().items()
        for run in attack_runs()
        for seed in attack_plan.seeds_of(ATTACK, run)
        if not reason
    ]


def attack_sources(wildcards):
    """All at once: Snakemake skips a checkpoint that it only learns of from another's rerun."""
    attack_runs()
    return list(map(attack_source_file, ["images", *ATTACK["models"]]))


def attack_split(name):
    """Input function: a split of the images, unless no network is available."""
    return lambda w: [] if all(attack_status().values()) else f"{ATTACK_WORK}/images/{name}.parquet"


def attack_tuned_run(wildcards):
    """The run whose winning setting this one reuses, unless it tunes or has no choice."""
    sparse = attack_plan.sparse_budget(ATTACK["budget"]["share"])
    tuned = "linf" if wildcards.budget == "linf" else sparse, str(ATTACK["seeds"][0])
    run = attack_plan.AttackRun(wildcards.row, wildcards.budget)
    choices = attack_plan.candidates(attack_plan.search_settings(ATTACK, run))
    if len(choices) == 1 or tuned == (wildcards.budget, wildcards.seed):
        return []
    return (
        f"{ATTACK_WORK}/{wildcards.model}/{wildcards.row}/{tuned[0]}/seed{tuned[1]}/search.parquet"
    )


def attack_megabytes(*splits, network=False, gradients=False):
    """Room for the images of `splits` and, if the job loads one, for a network.

    With `gradients`, there is also room for two of each fitting image, as when a search resumes.
    """

    def estimate(wildcards):
        weights = 6000 if wildcards.get("model", "").lower().startswith("vgg") else 3000
        images = sum(ATTACK["splits"][name] for name in splits)
        size = 10 * images + 24 * gradients * ATTACK["splits"]["fit"]
        return 1500 + network * weights + 1e-6 * size * ATTACK["side"] ** 2

    return memory(estimate)


def attack_item(name, caption):
    return report(f"{OUT}/{name}", caption=f"../report/attack_{caption}.rst", category="Attacks")
