rule check:
    """Try every grid point on every dataset, without fitting, so that bad input stops the run early."""
    input:
        data=experiment_datasets,
        splits=experiment_splits,
    output:
        f"{WORK}/{{experiment}}/checked.parquet",
    log:
        f"{OUT}/logs/{{experiment}}/check.log",
    benchmark:
        f"{OUT}/benchmarks/{{experiment}}/check.tsv"
    priority: 10
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(500),
        runtime=minutes(10),
    params:
        grids=grids_of,
        settings=lambda w: {key: EXPERIMENTS[w.experiment][key] for key in ("fourier", "scaling")},
    script:
        "../scripts/check.py"


rule tune:
    """Score a grid by cross-validation on the training rows."""
    input:
        unpack(tune_inputs),
        checked=ancient(f"{WORK}/{{experiment}}/checked.parquet"),
    output:
        f"{WORK}/{{experiment}}/{{dataset}}/{{method}}/grid-{{batch}}.parquet",
    log:
        f"{OUT}/logs/{{experiment}}/{{dataset}}/{{method}}/tune-{{batch}}.log",
    benchmark:
        f"{OUT}/benchmarks/{{experiment}}/{{dataset}}/{{method}}/tune-{{batch}}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(tune_megabytes),
        runtime=job_minutes(tune_megabytes, 60),
    params:
        task=lambda w: task_settings(w.experiment, method_of(w)),
        grid=lambda w: protocol.method_grid(EXPERIMENTS[w.experiment], method_of(w)),
        tuning=lambda w: EXPERIMENTS[w.experiment]["tuning"],
    script:
        "../scripts/tune.py"
