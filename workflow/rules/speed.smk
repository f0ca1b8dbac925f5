# Speed beside the peers. Each benchmark has a process, and the whole machine, to itself.
SPEED_BENCHMARKS = {
    "solvers": [
        "csht_step",
        "csht_bits",
        "csht_bytes",
        "one_pass",
        "sparse_columns",
        "auc_of_scores",
        "growth",
    ],
    "deployment": ["streaming"],
    "starting": ["first_run", "report"],
    "reading": ["one_row", "wide_file"],
    "models": [
        "greedy_tall",
        "documents",
        "genes",
        "moments",
        "scoring",
        "threads",
        "growth",
    ],
}
SPEED_CODE = ROOT / "workflow/scripts/benchmarks/timed"
SPEED_DATASETS = [
    "ijcnn1",
    "covtype",
    "a9a",
    "leukemia",
    "colon",
    "farm_ads",
    "pcmac",
    "basehock",
    "relathe",
]


rule time_benchmark:
    """Time one piece of work beside its peers."""
    input:
        lambda w: [f"{WORK}/data/{d}.parquet" for d in SPEED_DATASETS if not why_unavailable(d)],
    output:
        f"{WORK}/speed/{{module}}/{{benchmark}}.parquet",
    log:
        f"{OUT}/logs/speed/{{module}}/{{benchmark}}.log",
    benchmark:
        f"{OUT}/benchmarks/speed/{{module}}/{{benchmark}}.tsv"
    conda:
        CPU_ENV
    threads: lambda w: usable_cores()
    resources:
        mem_mb=memory(5000),
        runtime=minutes(30),
    params:
        timed=lambda w: source_digest(SPEED_CODE / f"{w.module}.py"),
        code=code("benchmarks/time_benchmark"),
    script:
        "../scripts/benchmarks/time_benchmark.py"


rule speed:
    """Every benchmark's ratio to its peers."""
    input:
        [
            f"{WORK}/speed/{module}/{name}.parquet"
            for module, names in SPEED_BENCHMARKS.items()
            for name in names
        ],
    output:
        tables=multiext(f"{OUT}/speed", ".csv", ".md"),
        png=report(
            f"{OUT}/speed.png",
            caption="../report/speed.rst",
            category="beyond the papers",
            labels={"item": "speed", "form": "figure"},
        ),
    log:
        f"{OUT}/logs/speed.log",
    benchmark:
        f"{OUT}/benchmarks/speed.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(600),
        runtime=minutes(5),
    params:
        code=code("benchmarks/speed"),
    script:
        "../scripts/benchmarks/speed.py"
