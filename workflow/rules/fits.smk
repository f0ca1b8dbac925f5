rule fit:
    """Score a grid by cross-validation, fit its best point on all training rows, and test it."""
    input:
        unpack(fit_inputs),
    output:
        grid=f"{WORK}/{{experiment}}/{{dataset}}/{{method}}/grid-{{batch}}.parquet",
        fit=f"{WORK}/{{experiment}}/{{dataset}}/{{method}}/fit-{{batch}}.parquet",
    log:
        f"{OUT}/logs/{{experiment}}/{{dataset}}/{{method}}/fit-{{batch}}.log",
    benchmark:
        f"{OUT}/benchmarks/{{experiment}}/{{dataset}}/{{method}}/fit-{{batch}}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(fit_megabytes),
        runtime=minutes(fit_minutes),
    params:
        task=lambda w: task_settings(w.experiment, method_of(w)),
        grid=lambda w: protocol.method_grid(EXPERIMENTS[w.experiment], method_of(w)),
        tuning=lambda w: EXPERIMENTS[w.experiment]["tuning"],
        code=code("papers/fit"),
    script:
        "../scripts/papers/fit.py"


rule study:
    """Test AUC along a fit, or as one setting varies."""
    input:
        unpack(study_inputs),
    output:
        f"{WORK}/studies/{{study}}/{{dataset}}/{{method}}.parquet",
    log:
        f"{OUT}/logs/studies/{{study}}/{{dataset}}/{{method}}.log",
    benchmark:
        f"{OUT}/benchmarks/studies/{{study}}/{{dataset}}/{{method}}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(study_megabytes),
        runtime=minutes(120),
    params:
        study=study_settings,
        task=lambda w: task_settings(experiment_of(w), method_of(w)),
        code=code("papers/study"),
    script:
        "../scripts/papers/study.py"


rule collect:
    """Gather an experiment's runs."""
    input:
        fits=experiment_fits,
        datasets=f"{WORK}/{{experiment}}/datasets.parquet",
    output:
        f"{WORK}/{{experiment}}/runs.parquet",
        provenance=report(
            f"{WORK}/{{experiment}}/provenance.html",
            caption="../report/provenance.rst",
            category="provenance",
            labels={"experiment": "{experiment}", "item": "provenance"},
        ),
        settings=report(
            f"{WORK}/{{experiment}}/settings.html",
            caption="../report/settings.rst",
            category="provenance",
            labels={"experiment": "{experiment}", "item": "settings"},
        ),
    log:
        f"{OUT}/logs/{{experiment}}/collect.log",
    benchmark:
        f"{OUT}/benchmarks/{{experiment}}/collect.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    params:
        settings=lambda w: EXPERIMENTS[w.experiment],
        code=code("papers/collect"),
    script:
        "../scripts/papers/collect.py"
