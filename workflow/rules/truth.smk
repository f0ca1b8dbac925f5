# The product's promises, checked on simulated populations whose truth is known.
TRUTH_TRAITS = config["truth"]["traits"]
# Each further trait multiplies the cases by about five. A job takes up to some 200 of them.
TRUTH_PARTS = {1: 1, 2: 1, 3: 2, 4: 8, 5: 32, 6: 64}[TRUTH_TRAITS]


rule truth_part:
    """Fit, score and monitor a share of the cases."""
    output:
        f"{WORK}/truth/part{{part}}.parquet",
    log:
        f"{OUT}/logs/truth/part{{part}}.log",
    benchmark:
        f"{OUT}/benchmarks/truth/part{{part}}.tsv"
    wildcard_constraints:
        part=r"\d+",
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(1500),
        runtime=minutes(60),
    params:
        traits=TRUTH_TRAITS,
        parts=TRUTH_PARTS,
        code=code("benchmarks/truth_part"),
    script:
        "../scripts/benchmarks/truth_part.py"


rule truth:
    """The share of each promise that holds, and every trial behind it."""
    input:
        expand(rules.truth_part.output, part=range(TRUTH_PARTS)),
    output:
        shares=f"{OUT}/truth.csv",
        trials=f"{OUT}/truth_trials.csv",
    log:
        f"{OUT}/logs/truth.log",
    benchmark:
        f"{OUT}/benchmarks/truth.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(800),
        runtime=minutes(10),
    params:
        code=code("benchmarks/truth"),
    script:
        "../scripts/benchmarks/truth.py"
