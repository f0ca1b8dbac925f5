# Tune and compare the methods on a user's file.
rule compare:
    """Tune and compare the methods on your own file: --config data=my.csv label=outcome."""
    input:
        users_files_exist,
        f"{MINE}/comparison.csv",
        f"{MINE}/model.html",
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
        roles={
            key: None if config[key] is None else str(config[key])
            for key in ("time", "group", "id")
        },
        plan={key: COMPARE[key] for key in ("seed", "test_share", "cv")},
        stamp=file_stamp("data"),
        code=code("compare/prepare"),
    script:
        "../scripts/compare/prepare.py"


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
        tuning={"n_folds": COMPARE["folds"], "max_rows": COMPARE["max_rows"]},
        code=code("compare/fit"),
    script:
        "../scripts/compare/fit.py"


rule compare_table:
    input:
        **COHORT,
        scores=contender_files("scores"),
        models=contender_files("models"),
    output:
        table=multiext(f"{MINE}/comparison", ".csv", ".md"),
        page=compare_item("comparison.html", "comparison"),
        features=compare_item("features.csv", "chosen features"),
        review=compare_item("model.html", "best model"),
        model=f"{MINE}/model.parquet",
    log:
        f"{MINE}/logs/compare_table.log",
    benchmark:
        f"{MINE}/benchmarks/compare_table.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(lambda wildcards: 800 + 3 * file_megabytes("data")),
        runtime=minutes(10),
    params:
        budget=COMPARE["alert_budget"],
        code=code("compare/table"),
    script:
        "../scripts/compare/table.py"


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
        code=code("compare/figures"),
    script:
        "../scripts/compare/figures.py"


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
        code=code("compare/predict"),
    script:
        "../scripts/compare/predict.py"
