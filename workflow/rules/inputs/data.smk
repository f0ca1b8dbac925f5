# Which datasets are at hand, and how large they are.
UNAVAILABLE = {}  # the message of each missing dataset that this run asked for
COPIES = {}


def local_copy(dataset):
    if not COPIES.get(dataset):  # a download may yet bring one
        COPIES[dataset] = catalogue.locate(CATALOGUE[dataset], DATA_DIRS, CACHE_DIR)
    return COPIES[dataset]


@cache
def present_at_start(dataset):
    return local_copy(dataset) is not None


def download_record(dataset):
    return f"{WORK}/downloads/{dataset}.json"


def why_unavailable(dataset):
    """None once the dataset's files are at hand. May wait for the `download` checkpoint."""
    if present_at_start(dataset):
        return None
    reason = catalogue.download_obstacle(CATALOGUE[dataset], config["offline"])
    if reason is None:
        reason = looked_up(checkpoints.download, dataset=dataset)["reason"]
    message = reason and catalogue.unavailable_message(
        dataset, CATALOGUE[dataset], reason, DATA_DIRS
    )
    UNAVAILABLE[dataset] = message
    return message


def pending_downloads(datasets):
    """The records of every download worth trying."""
    wanted = [
        dataset
        for dataset in datasets
        if not present_at_start(dataset)
        and not catalogue.download_obstacle(CATALOGUE[dataset], config["offline"])
    ]
    return list(map(download_record, wanted))


def dataset_status(experiment):
    """Each row of the experiment, with None or the reason that it is unavailable."""
    settings = EXPERIMENTS[experiment]
    status = {dataset: why_unavailable(dataset) for dataset in settings["datasets"]}
    if status and all(status.values()):
        status |= {dataset: why_unavailable(dataset) for dataset in settings.get("fallback", [])}
    return status


def available(experiment):
    return [dataset for dataset, reason in dataset_status(experiment).items() if not reason]


def source_files(wildcards):
    copy = local_copy(wildcards.dataset)
    if copy is None:
        reason = why_unavailable(wildcards.dataset)
        raise WorkflowError(reason)
    return copy[1]


def marker_file(wildcards):
    name = (local_copy(wildcards.dataset) or [{}])[0].get("markers")
    return name and catalogue.find_file(name, DATA_DIRS) or []


@cache
def shape(dataset):
    entry = (local_copy(dataset) or [CATALOGUE[dataset]])[0]
    return min(entry["rows"], entry.get("sample") or math.inf), entry["features"]


def dataset_megabytes(dataset):
    rows, features = shape(dataset)
    return 4e-6 * rows * (min(features, 1000) if CATALOGUE[dataset].get("sparse") else features)


def reading_megabytes(wildcards):
    whole = CATALOGUE[wildcards.dataset]["rows"] / shape(wildcards.dataset)[0]
    return 600 + 12 * whole * dataset_megabytes(wildcards.dataset)
