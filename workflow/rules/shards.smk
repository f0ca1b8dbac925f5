# One model of any number of rows.
import glob

SHARDED = config["sharded"]
SHARDS = os.path.expanduser(str(config["shards"] or "shards"))
GATHERED = f"{result_folder(config['name'], SHARDS, PAPERS)}/sharded"


def shard_stamps(wildcards):
    """The size and time of each file, so that a change to any fits the model again."""
    if config["shards"] is None:
        raise WorkflowError(
            "Name the shards: snakemake sharded --config shards=folder label=outcome"
        )
    pattern = f"{glob.escape(SHARDS)}/**/*.parquet" if os.path.isdir(SHARDS) else SHARDS
    if not (paths := sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))):
        raise WorkflowError(f"config key `shards`: no file matches {pattern}.")
    return [[status.st_size, status.st_mtime_ns] for status in map(os.stat, paths)]


rule sharded:
    """Fit one model to many Parquet files: --config shards=folder label=outcome."""
    output:
        model=f"{GATHERED}/model.parquet",
        features=report(
            f"{GATHERED}/features.csv", caption="../report/shards.rst", category="Your data"
        ),
    log:
        f"{GATHERED}/logs/sharded.log",
    benchmark:
        f"{GATHERED}/benchmarks/sharded.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(2500 + 80e-6 * SHARDED["D"] ** 2),
        runtime=minutes(lambda wildcards: 20 + sum(size for size, _ in shard_stamps(None)) / 1e7),
    params:
        source=lambda wildcards: SHARDS,
        reading={
            "label": config["label"],
            "positive": config["positive"],
            "drop": listed(config["drop"]),
            "categories": listed(config["categories"]),
        },
        roles={
            key: None if config[key] is None else str(config[key])
            for key in ("time", "group", "id")
        },
        settings=SHARDED,
        stamps=shard_stamps,
        code=code("shards/fit"),
    script:
        "../scripts/shards/fit.py"


rule scale:
    """Time `sparseauc fit` and LightGBM on millions of generated rows, on one thread."""
    output:
        f"{OUT}/scale.csv",
    log:
        f"{OUT}/logs/scale.log",
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(6000),
        runtime=minutes(30),
    params:
        rows=[1_000_000, 3_000_000, 10_000_000, 30_000_000],
        beside=10_000_000,
        code=code("benchmarks/scale"),
    script:
        "../scripts/benchmarks/scale.py"
