# The adaptive model beside CSHT, logistic regression and LightGBM, on Table 2's splits.
rule adaptive:
    """Fit the adaptive model with its defaults, and at a few smaller sizes for the figure."""
    input:
        data=f"{WORK}/data/{{dataset}}.parquet",
        splits=f"{WORK}/{{experiment}}/{{dataset}}/splits.parquet",
    output:
        f"{WORK}/{{experiment}}/{{dataset}}/adaptive.parquet",
    log:
        f"{OUT}/logs/{{experiment}}/{{dataset}}/adaptive.log",
    benchmark:
        f"{OUT}/benchmarks/{{experiment}}/{{dataset}}/adaptive.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(lambda w: 2000 + 20 * dataset_megabytes(w.dataset)),
        runtime=minutes(60),
    params:
        sizes=[8, 32, 128],
        code=code("benchmarks/adaptive"),
    script:
        "../scripts/benchmarks/adaptive.py"


rule beyond:
    """AUC, size, bytes and times of each model, with a paired interval against the adaptive one."""
    input:
        fits=beyond_fits,
        datasets=f"{WORK}/beyond/datasets.parquet",
    output:
        tables=multiext(f"{OUT}/beyond", ".csv", ".md", ".tex"),
        page=report(
            f"{OUT}/beyond.html",
            caption="../report/beyond.rst",
            category="beyond the papers",
            labels={"item": "beyond", "form": "table"},
        ),
        png=report(
            f"{OUT}/beyond.png",
            caption="../report/beyond.rst",
            category="beyond the papers",
            labels={"item": "beyond", "form": "figure"},
        ),
        pdf=f"{OUT}/beyond.pdf",
        data=f"{OUT}/beyond.parquet",
    log:
        f"{OUT}/logs/beyond.log",
    benchmark:
        f"{OUT}/benchmarks/beyond.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    params:
        code=code("benchmarks/beyond"),
    script:
        "../scripts/benchmarks/beyond.py"
