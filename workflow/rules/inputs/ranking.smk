# The jobs of results/ranking.csv. A peer's job is its own; the quick models share one.
RANKING = config["ranking"]
PEER_MODULES = {
    "LightGBM": "lightgbm",
    "CatBoost": "catboost",
    "EBM": "interpret.glassbox",
    "optbinning": "optbinning",
}


def ranking_entrants(family):
    if family == "ours":
        return [method for method in RANKING["methods"] if method not in PEER_MODULES]
    is_installed = importlib.util.find_spec(PEER_MODULES[family].partition(".")[0])
    return [family] if is_installed and family in RANKING["methods"] else []


def ranking_status(wildcards=None):
    """Each table and panel, with None or the reason that it is unavailable."""
    try:
        for key in ("tables", "panels"):
            protocol.require_known("dataset", RANKING[key], CATALOGUE, f"ranking.{key}")
    except InputError as error:
        raise WorkflowError(str(error)) from None
    if not (names := [*RANKING["tables"], *RANKING["panels"]]):
        raise WorkflowError("ranking.tables and ranking.panels are both empty.")
    return {name: why_unavailable(name) for name in names}


def ranking_fits(wildcards):
    return [
        f"{WORK}/ranking/{table}/{family}.parquet"
        for table, reason in ranking_status().items()
        for family in ("ours", *PEER_MODULES)
        if ranking_entrants(family) and not reason
    ]
