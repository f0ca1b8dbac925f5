"""The record of a whole run: its tables and verdicts, and every run behind them."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sparseauc.core.arrays import Frame
from sparseauc.core.artifacts import read_metadata, read_tables, write_table
from sparseauc.deploy.tables import write_formats
from sparseauc.experiments.protocol import Section
from sparseauc.experiments.reporting.specs import names_under

# A trace has a row for each checkpoint, so the record keeps only the measures that are drawn.
_UNDRAWN = ["partial_auc", "average_precision", "found"]
_UNDRAWN_IN_TRACES = ["top_f1", "precision", "recall", "f1", "jaccard"]


def experiment_files(results: Path, papers: Mapping[str, Section]) -> dict[str, Path]:
    """The runs of each experiment that the papers' tables and figures read, if it has finished."""
    items = [
        spec
        for own in papers.values()
        for part in ("tables", "figures")
        for spec in own.get(part, {}).values()
    ]
    names = sorted({n for spec in items for n in names_under(spec, "experiment", "experiments")})
    paths = {name: results / "work" / name / "runs.parquet" for name in names}
    return {name: path for name, path in paths.items() if path.exists()}


def read_studies(results: Path) -> Iterator[tuple[str, Frame, dict[str, Any]]]:
    """Each study's name, its records, and their settings, datasets and provenance."""
    for folder in sorted(results.glob("work/studies/*")):
        if not (paths := sorted(folder.glob("*/*.parquet"))):
            continue
        sources = list(map(read_metadata, paths))
        provenance: dict[str, list[str]] = {}
        for source in sources:
            for item, value in source["origin"].items():
                provenance[item] = sorted({*provenance.get(item, []), value})
        settings = {
            task["method"]: study | {key: task[key] for key in ("scaling", "fourier")}
            for study, task in ((s["params"]["study"], s["params"]["task"]) for s in sources)
        }
        datasets = list({s["about"]["dataset"]: s["about"] for s in sources}.values())
        metadata = {"settings": settings, "datasets": datasets, "provenance": provenance}
        yield folder.name, read_tables(paths).to_pandas(), metadata


def _shortened(records: Frame) -> Frame:
    """A study's records, rounded so that they compress: the AUC and objective to four digits."""
    undrawn = _UNDRAWN + _UNDRAWN_IN_TRACES if "epochs" in records else _UNDRAWN
    records = records.drop(columns=undrawn, errors="ignore")
    for name in records.select_dtypes("float").columns.difference(
        ["value", "epochs", "positive_share"]
    ):
        levels = 2**14 if name in ("auc", "objective") else 2**8
        fraction, exponent = np.frexp(records[name])
        records[name] = np.ldexp(np.round(fraction * levels) / levels, exponent)
    return records


def _pack(path: Path) -> None:
    """Rewrite a file with the same contents, in the encoding that suits slowly changing numbers."""
    table = pq.read_table(path)
    floats = [column.name for column in table.schema if pa.types.is_floating(column.type)]
    pq.write_table(
        table,
        path,
        compression="zstd",
        compression_level=19,
        use_byte_stream_split=floats,
        use_dictionary=[name for name in table.column_names if name not in floats],
        write_statistics=False,
        write_page_checksum=True,
    )


def _later_runs(folder: Path) -> list[tuple[str, str]]:
    """For the provenance: the runs that another commit made than most of them."""
    runs = read_tables(sorted(folder.glob("runs/*.parquet"))).to_pandas()
    if "commit" not in runs:
        return []
    others = runs[runs["commit"] != runs["commit"].mode()[0]]
    counts = others.groupby(["commit", "experiment", "method", "dataset"]).size()
    return [
        (f"runs of commit {commit}", f"{experiment}: {count} of {method} on {dataset}")
        for (commit, experiment, method, dataset), count in counts.items()
    ]


def record(results: Path, folder: Path, papers: Mapping[str, Section]) -> None:
    """Copy a whole run to `folder`.

    Parameters
    ----------
    results, folder : Path
        The run's results, and the folder of the record. Its earlier record is replaced.
    papers : mapping
        The config's `papers`.
    """
    copies = {
        path: f"runs/{name}.parquet" for name, path in experiment_files(results, papers).items()
    }
    sources = list(map(read_metadata, copies))
    for paper, parts in papers.items():
        names = (f"{paper}/{name}.csv" for name in (*parts.get("tables", {}), "claims", "cases"))
        copies |= {results / name: name for name in names if (results / name).exists()}
    studies = list(read_studies(results))
    sources += [metadata for _, _, metadata in studies]
    for name in (*papers, "runs", "studies"):
        shutil.rmtree(folder / name, ignore_errors=True)
    for path, name in copies.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
    for name, records, metadata in studies:
        write_table(_shortened(records), folder / "studies" / f"{name}.parquet", **metadata)
        _pack(folder / "studies" / f"{name}.parquet")
    facts = [
        (item, value)
        for source in sources
        for item, values in source["provenance"].items()
        for value in values
    ]
    facts += _later_runs(folder)
    facts_table = pd.DataFrame(facts, columns=["item", "value"]).drop_duplicates()
    write_formats(facts_table, [folder / "provenance.csv"])
    rows = sorted(digests(*sources).items())
    write_formats(pd.DataFrame(rows, columns=["dataset", "digest"]), [folder / "datasets.csv"])


def digests(*sources: Mapping[str, Any]) -> dict[str, str]:
    """The digest of the rows of each dataset that some experiments or studies had at hand."""
    abouts = (about for source in sources for about in source["datasets"])
    return {about["dataset"]: about["digest"] for about in abouts if "digest" in about}
