# The benchmark on equal terms: docs/equal-terms.md.
rule equal_terms_runs:
    """Tune, fit and test the built-in methods, or one of the user's, on a dataset's tracks."""
    input:
        unpack(equal_terms_inputs),
    output:
        f"{WORK}/equal_terms/{{source}}/{{dataset}}/{{entrant}}.parquet",
    log:
        f"{OUT}/logs/equal_terms/{{source}}/{{dataset}}/{{entrant}}.log",
    benchmark:
        f"{OUT}/benchmarks/equal_terms/{{source}}/{{dataset}}/{{entrant}}.tsv"
    wildcard_constraints:
        source="computed|shipped",
        entrant=r"[^/]+",
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(lambda w: 1200 + 6 * dataset_megabytes(w.dataset)),
        runtime=minutes(120),
    params:
        tracks=lambda w: entrant_tracks(w.dataset, w.entrant),
        sources=lambda w: {method: registered_source(method) for method in entrant_methods(w)},
        solvers=lambda w: source_digest(*map(solver_module, entrant_methods(w))),
        has_lightgbm=bool(importlib.util.find_spec("lightgbm")),
        code=code("benchmarks/equal_terms_runs"),
    script:
        "../scripts/benchmarks/equal_terms_runs.py"


rule leaderboard:
    """Rank your methods on equal terms. The rivals' shipped runs are used wherever they apply."""
    input:
        leaderboard_runs,
    output:
        page=report(
            f"{OUT}/equal_terms/leaderboard.html",
            caption="../report/leaderboard.rst",
            category="beyond the papers",
            labels={"item": "equal terms", "form": "page"},
        ),
        table=f"{OUT}/equal_terms/leaderboard.csv",
        latex=f"{OUT}/equal_terms/leaderboard.tex",
        runs=f"{OUT}/equal_terms/runs.parquet",
    log:
        f"{OUT}/logs/equal_terms/leaderboard.log",
    benchmark:
        f"{OUT}/benchmarks/equal_terms/leaderboard.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(800),
        runtime=minutes(10),
    params:
        settings={key: value for key, value in config["equal_terms"].items() if key != "grids"},
        tracks={
            name: {key: track[key] for key in ("title", "control")}
            for name, track in TRACKS.items()
        },
        status=benchmark_status,
        absent=absent_solvers(),
        strict=config["strict"],
        code=code("benchmarks/leaderboard"),
    script:
        "../scripts/benchmarks/leaderboard.py"


rule equal_terms:
    """The leaderboard, with every run computed here."""
    input:
        rules.leaderboard.output,
