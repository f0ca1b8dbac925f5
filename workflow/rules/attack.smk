# Table 3: images -> fine-tuning -> perturbation search -> evaluation -> tables and pictures.
wildcard_constraints:
    source=r"[^/]+",


checkpoint attack_locate:
    """Find or download the images, or a network's weights. The output says where, or why not."""
    output:
        f"{ATTACK_WORK}/sources/{{source}}.json",
    log:
        f"{OUT}/logs/attack/locate/{{source}}.log",
    benchmark:
        f"{OUT}/benchmarks/attack/locate/{{source}}.tsv"
    localrule: True
    conda:
        GPU_ENV
    resources:
        mem_mb=memory(1500),
        runtime=minutes(60),
    params:
        images=lambda w: w.source == "images" and ATTACK["images"],
        data_dirs=DATA_DIRS,
        attempt=lambda w: lookup_attempt(attack_source_file(w.source)),
    script:
        "../scripts/attack/locate.py"


rule attack_images:
    """Resize the images and deal them into four disjoint splits."""
    input:
        lambda w: attack_source_files("images"),
    output:
        **{name: f"{ATTACK_WORK}/images/{name}.parquet" for name in ATTACK["splits"]},
    log:
        f"{OUT}/logs/attack/images.log",
    benchmark:
        f"{OUT}/benchmarks/attack/images.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=attack_megabytes(*ATTACK["splits"]),
        runtime=minutes(30),
    params:
        classes=ATTACK["images"]["classes"],
        sizes=ATTACK["splits"],
        side=ATTACK["side"],
        listing=lambda w: attack_plan.folder_listing(attack_source_files("images")),
        code=code("attack/images"),
    script:
        "../scripts/attack/images.py"


rule attack_finetune:
    """Give a pretrained network the two-class head, train it, and score the clean images."""
    input:
        **rules.attack_images.output,
        weights=lambda w: attack_source_files(w.model),
    output:
        classifier=f"{ATTACK_WORK}/{{model}}/classifier.parquet",
        clean=f"{ATTACK_WORK}/{{model}}/clean.parquet",
    log:
        f"{OUT}/logs/attack/{{model}}/finetune.log",
    benchmark:
        f"{OUT}/benchmarks/attack/{{model}}/finetune.tsv"
    wildcard_constraints:
        **ATTACK_WILDCARDS,
    conda:
        GPU_ENV
    resources:
        gpu=1,
        mem_mb=attack_megabytes(*ATTACK["splits"], network=True),
        runtime=minutes(120),
    params:
        settings=ATTACK["finetune"],
        code=code("attack/finetune"),
    script:
        "../scripts/attack/finetune.py"


rule attack_search:
    """Find a perturbation on the fitting images. Resumes from its checkpoint."""
    input:
        **rules.attack_finetune.output,
        fit=rules.attack_images.output.fit,
        tune=rules.attack_images.output.tune,
        tuned=attack_tuned_run,
    output:
        f"{ATTACK_WORK}/{ATTACK_RUN}/search.parquet",
    log:
        f"{OUT}/logs/attack/{ATTACK_RUN}/search.log",
    benchmark:
        f"{OUT}/benchmarks/attack/{ATTACK_RUN}/search.tsv"
    wildcard_constraints:
        **ATTACK_WILDCARDS,
    conda:
        GPU_ENV
    resources:
        gpu=1,
        mem_mb=attack_megabytes("fit", "tune", network=True, gradients=True),
        runtime=minutes(lambda w: 120 if attack_tuned_run(w) else 720),
    params:
        settings=lambda w: attack_plan.search_settings(
            ATTACK, attack_plan.AttackRun(w.row, w.budget)
        ),
        early_passes=lambda w: attack_plan.early_passes(ATTACK, w.row),
        precision=ATTACK["precision"],
        budget=lambda w: attack_plan.budget_limits(ATTACK, w.budget),
        code=code("attack/search"),
    script:
        "../scripts/attack/search.py"


rule attack_evaluate:
    """Score the evaluation images with the perturbation added, as soon as its search ends."""
    input:
        **rules.attack_finetune.output,
        images=rules.attack_images.output.evaluate,
        search=rules.attack_search.output[0],
    output:
        gaps=f"{ATTACK_WORK}/{ATTACK_RUN}/evaluate.parquet",
        figures=f"{OUT}/table3_runs/{ATTACK_RUN}.csv",
    log:
        f"{OUT}/logs/attack/{ATTACK_RUN}/evaluate.log",
    benchmark:
        f"{OUT}/benchmarks/attack/{ATTACK_RUN}/evaluate.tsv"
    wildcard_constraints:
        **ATTACK_WILDCARDS,
    priority: 1
    conda:
        GPU_ENV
    resources:
        gpu=1,
        mem_mb=attack_megabytes("evaluate", network=True),
        runtime=minutes(30),
    params:
        classes=ATTACK["images"]["classes"],
        code=code("attack/evaluate"),
    script:
        "../scripts/attack/evaluate.py"


ATTACK_REPORT_INPUTS = {
    "sources": attack_sources,
    "searches": attack_results("search"),
    "evaluations": attack_results("evaluate"),
    "clean": lambda w: [
        f"{ATTACK_WORK}/{model}/clean.parquet" for model, why in attack_status().items() if not why
    ],
    "images": attack_split("evaluate"),
}


rule attack_pictures:
    """The perturbations, images before and after, and the fooling ratio against k and passes."""
    input:
        **ATTACK_REPORT_INPUTS,
    output:
        perturbations=attack_item("table3_perturbations.png", "perturbations"),
        examples=attack_item("table3_examples.png", "examples"),
        sparsity=attack_item("table3_sparsity.png", "sparsity"),
        passes=attack_item("table3_passes.png", "passes"),
    log:
        f"{OUT}/logs/attack/pictures.log",
    benchmark:
        f"{OUT}/benchmarks/attack/pictures.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=attack_megabytes("evaluate"),
        runtime=minutes(10),
    params:
        attack=ATTACK,
        code=code("attack/pictures"),
    script:
        "../scripts/attack/pictures.py"


rule table3:
    """Fooling ratios under the paper's budgets and under one budget, and all that lies behind."""
    input:
        **ATTACK_REPORT_INPUTS,
        pictures=rules.attack_pictures.output,
        published=str(ROOT / "config/published.csv"),
    output:
        paper=attack_item("table3.csv", "paper"),
        paper_text=multiext(f"{OUT}/table3", ".md", ".tex"),
        equal=attack_item("table3_equal_budget.csv", "equal"),
        equal_text=multiext(f"{OUT}/table3_equal_budget", ".md", ".tex"),
        equal_passes=attack_item("table3_equal_passes.csv", "equal_passes"),
        equal_passes_text=multiext(f"{OUT}/table3_equal_passes", ".md", ".tex"),
        details=attack_item("table3_details.csv", "details"),
        versus=f"{OUT}/table3_vs_paper.csv",
        tuning=f"{OUT}/table3_tuning.csv",
        rounds=f"{OUT}/table3_rounds.csv",
        progress=f"{OUT}/table3_passes.csv",
    log:
        f"{OUT}/logs/attack/table3.log",
    benchmark:
        f"{OUT}/benchmarks/attack/table3.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    params:
        attack=ATTACK,
        status=attack_status,
        code=code("attack/table"),
    script:
        "../scripts/attack/table.py"


rule gpu_check:
    """A few steps of every attack on CUDA: do they repeat, and agree with the CPU's?"""
    input:
        lambda w: attack_sources(w)[1:],
    output:
        f"{OUT}/gpu_check.csv",
    log:
        f"{OUT}/logs/attack/gpu_check.log",
    benchmark:
        f"{OUT}/benchmarks/attack/gpu_check.tsv"
    conda:
        GPU_ENV
    resources:
        gpu=1,
        mem_mb=memory(7500),
        runtime=minutes(30),
    params:
        weights=lambda w: {model: attack_source(model) for model in ATTACK["models"]},
        side=ATTACK["side"],
        precision=ATTACK["precision"],
        code=code("attack/gpu_check"),
    script:
        "../scripts/attack/gpu_check.py"
