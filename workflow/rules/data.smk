# These rules have priority over all fits, so that bad data stops a run in its first seconds.
checkpoint download:
    """Fetch a dataset into the cache. The output says where it is, or why that failed."""
    output:
        download_record("{dataset}"),
    log:
        f"{OUT}/logs/download/{{dataset}}.log",
    benchmark:
        f"{OUT}/benchmarks/download/{{dataset}}.tsv"
    priority: 10
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(reading_megabytes),
        runtime=minutes(60),
    params:
        entry=lambda w: CATALOGUE[w.dataset],
        cache_dir=CACHE_DIR,
        attempt=lambda w: lookup_attempt(download_record(w.dataset)),
    script:
        "../scripts/papers/download.py"


rule fetch:
    """Download every dataset now, for clusters whose nodes are offline."""
    input:
        lambda w: pending_downloads(CATALOGUE),
    log:
        f"{OUT}/logs/fetch.log",
    benchmark:
        f"{OUT}/benchmarks/fetch.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(300),
        runtime=minutes(5),
    params:
        status=lambda w: {dataset: why_unavailable(dataset) for dataset in CATALOGUE},
        code=code("papers/fetch"),
    script:
        "../scripts/papers/fetch.py"


rule prepare:
    """Read a dataset's files, check them against the catalogue, and binarise the labels."""
    input:
        files=source_files,
        markers=marker_file,
    output:
        f"{WORK}/data/{{dataset}}.parquet",
    log:
        f"{OUT}/logs/prepare/{{dataset}}.log",
    benchmark:
        f"{OUT}/benchmarks/prepare/{{dataset}}.tsv"
    priority: 10
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(reading_megabytes),
        runtime=minutes(20),
    params:
        entry=lambda w: (local_copy(w.dataset) or [None])[0],
        code=code("papers/prepare"),
    script:
        "../scripts/papers/prepare.py"


rule split:
    """Draw an experiment's training and test rows for each seed."""
    input:
        f"{WORK}/data/{{dataset}}.parquet",
    output:
        f"{WORK}/{{experiment}}/{{dataset}}/splits.parquet",
    log:
        f"{OUT}/logs/{{experiment}}/{{dataset}}/split.log",
    benchmark:
        f"{OUT}/benchmarks/{{experiment}}/{{dataset}}/split.tsv"
    priority: 10
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(lambda w: 500 + 3 * dataset_megabytes(w.dataset)),
        runtime=minutes(10),
    params:
        split=lambda w: EXPERIMENTS[w.experiment]["split"],
        seeds=lambda w: protocol.seeds_of(EXPERIMENTS[w.experiment], w.dataset),
        folds=lambda w: EXPERIMENTS[w.experiment]["tuning"]["folds"],
        code=code("papers/split"),
    script:
        "../scripts/papers/split.py"


rule describe:
    """List an experiment's datasets, with their shapes or why they are unavailable."""
    input:
        experiment_datasets,
    output:
        f"{WORK}/{{experiment}}/datasets.parquet",
    log:
        f"{OUT}/logs/{{experiment}}/describe.log",
    benchmark:
        f"{OUT}/benchmarks/{{experiment}}/describe.tsv"
    priority: 10
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(400),
        runtime=minutes(5),
    params:
        status=lambda w: dataset_status(w.experiment),
        strict=config["strict"],
        entries=lambda w: {d: CATALOGUE[d] for d in dataset_status(w.experiment)},
        fallback=lambda w: [
            d
            for d in dataset_status(w.experiment)
            if d not in EXPERIMENTS[w.experiment]["datasets"]
        ],
        code=code("papers/describe"),
    script:
        "../scripts/papers/describe.py"


rule feature_map:
    """Draw each seed's Fourier frequencies, at unit bandwidth, and phases."""
    input:
        data=f"{WORK}/data/{{dataset}}.parquet",
        splits=f"{WORK}/{{experiment}}/{{dataset}}/splits.parquet",
    output:
        f"{WORK}/{{experiment}}/{{dataset}}/maps.parquet",
    log:
        f"{OUT}/logs/{{experiment}}/{{dataset}}/feature_map.log",
    benchmark:
        f"{OUT}/benchmarks/{{experiment}}/{{dataset}}/feature_map.tsv"
    localrule: True
    conda:
        CPU_ENV
    resources:
        mem_mb=memory(lambda w: 500 + 3 * dataset_megabytes(w.dataset)),
        runtime=minutes(10),
    params:
        fourier=lambda w: feature_sizes(w.experiment),
        code=code("papers/feature_map"),
    script:
        "../scripts/papers/feature_map.py"
