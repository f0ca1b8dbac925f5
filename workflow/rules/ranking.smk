# Our readable models beside their peers, on practitioners' tables.
rule ranking_fit:
    """Fit and test our models, or one peer, on the folds of a table."""
    input:
        source_files,
    output:
        f"{WORK}/ranking/{{dataset}}/{{family}}.parquet",
    log:
        f"{OUT}/logs/ranking/{{dataset}}/{{family}}.log",
    benchmark:
        f"{OUT}/benchmarks/ranking/{{dataset}}/{{family}}.tsv"
    wildcard_constraints:
        family=one_of(["ours", *PEER_MODULES]),
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(lambda w: 1500 + 60 * dataset_megabytes(w.dataset)),
        runtime=minutes(60),
    params:
        entry=lambda w: local_copy(w.dataset)[0],
        is_panel=lambda w: w.dataset in RANKING["panels"],
        methods=lambda w: ranking_entrants(w.family),
        modules=lambda w: [PEER_MODULES[w.family]] if w.family in PEER_MODULES else [],
        code=code("benchmarks/ranking_fit"),
    script:
        "../scripts/benchmarks/ranking_fit.py"


rule ranking:
    """AUC, size and times of each model on each table, their summary, and the mean ranks."""
    input:
        ranking_fits,
    output:
        table=f"{OUT}/ranking.csv",
        summary=multiext(f"{OUT}/ranking_summary", ".csv", ".md", ".tex"),
        png=report(
            f"{OUT}/ranking.png",
            caption="../report/ranking.rst",
            category="beyond the papers",
            labels={"item": "ranking", "form": "figure"},
        ),
        pdf=f"{OUT}/ranking.pdf",
    log:
        f"{OUT}/logs/ranking.log",
    benchmark:
        f"{OUT}/benchmarks/ranking.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(800),
        runtime=minutes(10),
    params:
        status=ranking_status,
        methods=RANKING["methods"],
        panels=RANKING["panels"],
        strict=config["strict"],
        code=code("benchmarks/ranking"),
    script:
        "../scripts/benchmarks/ranking.py"
