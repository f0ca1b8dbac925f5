# The sources of each table and figure.
HEADLINE_FILES = [
    "table2_vs_paper.csv",
    *expand("table{n}.{suffix}", n=[1, 2], suffix=["csv", "md", "tex"]),
]


def runs_file(experiment):
    return f"{WORK}/{experiment}/runs.parquet"


def table_spec(wildcards):
    return PAPERS[wildcards.paper]["tables"][wildcards.table]


def table_source(wildcards):
    CHECKS_AT_START[check_table, wildcards.paper, wildcards.table] = None
    spec = table_spec(wildcards)
    require_datasets(spec, f"{wildcards.paper}/{wildcards.table}")
    stem = "datasets" if spec["kind"] == "datasets" else "runs"
    return f"{WORK}/{spec['experiment']}/{stem}.parquet"


def figure_spec(wildcards):
    return PAPERS[wildcards.paper]["figures"][wildcards.figure]


def record_files(spec):
    if "study" in spec:
        return study_files(spec["study"])
    return [runs_file(name) for name in spec["experiments"] if EXPERIMENTS[name]["datasets"]]


def figure_sources(wildcards):
    require_datasets(figure_spec(wildcards), f"{wildcards.paper}/{wildcards.figure}")
    return record_files(figure_spec(wildcards))


def has_datasets(spec):
    """False if `datasets` leaves a table or figure nothing to show."""
    if "study" in spec:
        return bool(study_datasets(spec["study"]))
    datasets = [
        EXPERIMENTS[name]["datasets"] for name in names_under(spec, "experiment", "experiments")
    ]
    return any(spec["dataset"] in own if "dataset" in spec else own for own in datasets)


def require_datasets(spec, item):
    if not has_datasets(spec):
        raise WorkflowError(f"config key `datasets`: {item} uses none of {config['datasets']}.")


def claim_records(paper, spec):
    """The fits, or a study's files, of just the methods and datasets that a claim is about."""
    if "study" in spec:
        study = spec["study"]
        return [
            study_file(study, dataset, method)
            for dataset in study_datasets(study)
            for method in study_methods(study)
            if is_claimed(spec, dataset, method)
        ]
    return [
        path
        for name in spec.get("experiments")
        or [PAPERS[paper]["tables"][spec["table"]]["experiment"]]
        for dataset in EXPERIMENTS[name]["datasets"]
        for method in installed_methods(name)
        if is_claimed(spec, dataset, method)
        for path in method_files("fit", name, dataset, method)
    ]


def is_claimed(spec, dataset, method):
    is_named = method in claim_methods(spec) and dataset in spec.get("datasets", [dataset])
    return is_named and not why_unavailable(dataset)


def claim_sources(wildcards):
    """Each claim of a paper, or the one that is asked for, with its files."""

    def files(spec):
        if "files" in spec:
            return list(filter(os.path.exists, expand(f"{OUT}/{{name}}", name=spec["files"])))[:1]
        return claim_records(wildcards.paper, spec)

    claims = config["claims"][wildcards.paper]
    names = [wildcards.claim] if wildcards.get("claim") else list(claims)
    try:
        protocol.require_known("claim", names, claims, f"claims.{wildcards.paper}")
    except InputError as error:
        raise WorkflowError(str(error)) from None
    return [(claims[name], files(claims[name])) for name in names]


def claim_files(wildcards, built):
    """A claim's `files` are no inputs, or a stale Table 3 would start the attack."""
    sources = claim_sources(wildcards)
    return sorted({path for spec, paths in sources if built != ("files" in spec) for path in paths})


def check_table(paper, table):
    spec, key = PAPERS[paper]["tables"][table], f"papers.{paper}.tables.{table}.against"
    methods = EXPERIMENTS[spec["experiment"]]["methods"]
    try:
        protocol.require_known(
            "method of this experiment", names_under(spec, "against"), methods, key
        )
    except InputError as error:
        raise WorkflowError(str(error)) from None


def paper_items(part):
    return [
        (paper, name, spec)
        for paper in PAPERS
        for name, spec in PAPERS[paper].get(part, {}).items()
    ]


def comparison_files(papers):
    tables = paper_items("tables")
    return [
        f"{OUT}/{p}/{name}_vs_paper.csv"
        for p, name, spec in tables
        if p in papers and "published" in spec and has_datasets(spec)
    ]


def paper_files(paper):
    files = [
        f"{OUT}/{paper}/{name}{suffix}"
        for part, suffix in (("tables", ".csv"), ("figures", ".png"))
        for name, spec in PAPERS[paper].get(part, {}).items()
        if has_datasets(spec)
    ]
    files += [f"{OUT}/{paper}/claims.csv"] * (bool(files) and paper in config["claims"])
    return files + comparison_files([paper]) + [f"{OUT}/table2.csv"] * (paper == "csht")


def paper_target(paper):
    def files(wildcards):
        if not paper_files(paper):
            raise WorkflowError(
                f"config key `datasets`: {paper} uses none of {config['datasets']}."
            )
        return paper_files(paper)

    return files


def verified_files(wildcards):
    """The tables and verdicts that have been built, or else Table 2."""
    tables = [
        f"{OUT}/{p}/{name}.csv" for p, name, spec in paper_items("tables") if has_datasets(spec)
    ]
    built = tables + expand(f"{OUT}/{{paper}}/claims.csv", paper=config["claims"])
    return list(filter(os.path.exists, built)) or f"{OUT}/table2.csv"


def finished_experiments():
    return [path for path in map(runs_file, EXPERIMENTS) if os.path.exists(path)]


def refresh_runs():
    """Bring runs.parquet up to date. As a rule, it would have to name its experiments in advance."""
    sources, target = finished_experiments(), Path(f"{OUT}/runs.parquet")
    if sources and (
        not target.exists() or max(map(os.path.getmtime, sources)) > target.stat().st_mtime
    ):
        from sparseauc.core.artifacts import join_tables

        join_tables(sources, target)


def beyond_fits(wildcards):
    files = []
    for dataset in available("beyond"):
        files.append(f"{WORK}/beyond/{dataset}/adaptive.parquet")
        for method in installed_methods("beyond"):
            files += method_files("fit", "beyond", dataset, method)
        same_rows = all(
            EXPERIMENTS["beyond"][key] == EXPERIMENTS["table2"][key] for key in ("seeds", "split")
        )
        if (
            same_rows
            and dataset in EXPERIMENTS["table2"]["datasets"]
            and "CSHT" in installed_methods("table2")
        ):
            files += method_files("fit", "table2", dataset, "CSHT")
    return files
