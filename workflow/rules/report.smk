wildcard_constraints:
    paper=one_of(PAPERS),
    table=one_of({name for _, name, _ in paper_items("tables")}),
    figure=one_of({name for _, name, _ in paper_items("figures")}),


rule table:
    """One table of a paper, as CSV, Markdown, LaTeX and HTML."""
    input:
        table_source,
    output:
        multiext(f"{OUT}/{{paper}}/{{table}}", ".csv", ".md", ".tex"),
        report(
            f"{OUT}/{{paper}}/{{table}}.html",
            caption="../report/item.rst",
            category="{paper}",
            labels={"item": "{table}", "form": "table"},
        ),
    log:
        f"{OUT}/logs/{{paper}}/{{table}}.log",
    benchmark:
        f"{OUT}/benchmarks/{{paper}}/{{table}}.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    params:
        spec=table_spec,
        code=code("papers/table"),
    script:
        "../scripts/papers/table.py"


rule versus_paper:
    """Each published number of a table beside ours."""
    input:
        runs=table_source,
        published=str(ROOT / "config/published.csv"),
    output:
        f"{OUT}/{{paper}}/{{table}}_vs_paper.csv",
        report(
            f"{OUT}/{{paper}}/{{table}}_vs_paper.html",
            caption="../report/item.rst",
            category="{paper}",
            labels={"item": "{table}", "form": "beside the paper"},
        ),
    log:
        f"{OUT}/logs/{{paper}}/{{table}}_vs_paper.log",
    benchmark:
        f"{OUT}/benchmarks/{{paper}}/{{table}}_vs_paper.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    params:
        spec=table_spec,
        comparison=True,
        code=code("papers/versus_paper"),
    script:
        "../scripts/papers/versus_paper.py"


rule figure:
    """One figure of a paper, with its data."""
    input:
        figure_sources,
    output:
        png=report(
            f"{OUT}/{{paper}}/{{figure}}.png",
            caption="../report/item.rst",
            category="{paper}",
            labels={"item": "{figure}", "form": "figure"},
        ),
        pdf=f"{OUT}/{{paper}}/{{figure}}.pdf",
        data=f"{OUT}/{{paper}}/{{figure}}.parquet",
    log:
        f"{OUT}/logs/{{paper}}/{{figure}}.log",
    benchmark:
        f"{OUT}/benchmarks/{{paper}}/{{figure}}.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(800),
        runtime=minutes(10),
    params:
        spec=figure_spec,
        code=code("papers/figure"),
    script:
        "../scripts/papers/figure.py"


rule paper_claims:
    """The verdict on each claim of a paper, and the cases behind it."""
    input:
        lambda w: claim_files(w, built=True),
        published=str(ROOT / "config/published.csv"),
    output:
        multiext(f"{OUT}/{{paper}}/claims", ".csv", ".md"),
        report(
            f"{OUT}/{{paper}}/claims.html",
            caption="../report/claims.rst",
            category="{paper}",
            labels={"item": "claims", "form": "table"},
        ),
        cases=f"{OUT}/{{paper}}/cases.csv",
    log:
        f"{OUT}/logs/{{paper}}/claims.log",
    benchmark:
        f"{OUT}/benchmarks/{{paper}}/claims.tsv"
    wildcard_constraints:
        paper=one_of(config["claims"]),
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(800),
        runtime=minutes(5),
    params:
        claims=claim_sources,
        digests=lambda w: list(map(file_digest, claim_files(w, built=False))),
        caveat=lambda w: PAPERS[w.paper].get("caveat", ""),
        code=code("papers/claims"),
    script:
        "../scripts/papers/claims.py"


use rule paper_claims as claim with:
    output:
        multiext(f"{OUT}/{{paper}}/claims/{{claim}}", ".csv", ".md"),
        cases=f"{OUT}/{{paper}}/cases/{{claim}}.csv",
    log:
        f"{OUT}/logs/{{paper}}/claims/{{claim}}.log",
    benchmark:
        f"{OUT}/benchmarks/{{paper}}/claims/{{claim}}.tsv"


rule claims:
    """The verdicts of all papers."""
    input:
        expand(f"{OUT}/{{paper}}/claims.csv", paper=config["claims"]),
    output:
        f"{OUT}/claims.csv",
    log:
        f"{OUT}/logs/claims.log",
    benchmark:
        f"{OUT}/benchmarks/claims.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(400),
        runtime=minutes(5),
    params:
        code=code("papers/all_claims"),
    script:
        "../scripts/papers/all_claims.py"


rule table2:
    """The main result, at the top of the results folder."""
    input:
        expand(f"{OUT}/csht/{{name}}", name=HEADLINE_FILES),
    output:
        expand(f"{OUT}/{{name}}", name=HEADLINE_FILES),
    log:
        f"{OUT}/logs/table2.log",
    benchmark:
        f"{OUT}/benchmarks/table2.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(300),
        runtime=minutes(5),
    params:
        code=code("papers/headline"),
    script:
        "../scripts/papers/headline.py"


rule runs:
    """Every finished experiment's runs. Any successful invocation also refreshes this file."""
    input:
        lambda w: finished_experiments() or runs_file("table2"),
    output:
        f"{OUT}/runs.parquet",
    log:
        f"{OUT}/logs/runs.log",
    benchmark:
        f"{OUT}/benchmarks/runs.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    params:
        code=code("papers/runs"),
    script:
        "../scripts/papers/runs.py"


rule reproduction:
    """Every published number of the four papers beside ours."""
    input:
        tables=comparison_files(PAPERS),
        attacks=lambda w: [path for path in [f"{OUT}/table3_vs_paper.csv"] if os.path.exists(path)],
        published=str(ROOT / "config/published.csv"),
    output:
        f"{OUT}/reproduction.csv",
    log:
        f"{OUT}/logs/reproduction.log",
    benchmark:
        f"{OUT}/benchmarks/reproduction.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    params:
        code=code("papers/reproduction"),
    script:
        "../scripts/papers/reproduction.py"


rule verify:
    """Fail if the results differ from the recorded ones. No other rule reads those."""
    input:
        verified_files,
    log:
        f"{OUT}/logs/verify.log",
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(500),
        runtime=minutes(5),
    params:
        results=OUT,
        recorded=os.path.expanduser(config["recorded"] or ROOT / "recorded"),
        code=code("papers/verify"),
    script:
        "../scripts/papers/verify.py"


for paper_name in PAPERS:

    rule:
        name:
            paper_name
        input:
            paper_target(paper_name),


rule all:
    """Everything that needs no GPU."""
    input:
        [paper_files(name) for name in PAPERS],
        f"{OUT}/reproduction.csv",
        f"{OUT}/claims.csv",
        f"{OUT}/beyond.csv",
