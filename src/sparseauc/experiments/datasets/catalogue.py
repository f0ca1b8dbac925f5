"""Finding a catalogue entry's files. Light on imports: the Snakefile calls it while parsing."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

Entry = dict[str, Any]
_COMPRESSION = ("", ".xz", ".gz", ".bz2", ".zip")


def _upstream_names(entry: Entry) -> list[str]:
    return [entry.get("member", url).rpartition("/")[2] for url in entry.get("urls", [])]


def file_names(entry: Entry) -> list[str]:
    """The names, less any compression suffix, that an entry's files go by."""
    names = entry.get("files") or _upstream_names(entry)
    return [
        Path(n).stem if Path(n).suffix in _COMPRESSION[1:] and "files" not in entry else n
        for n in names
    ]


def published_as(name: str, entry: Entry) -> tuple[str, str]:
    """A dataset's `dataset` and `setting` in published.csv. An empty setting stands for any."""
    if "generator" in entry:
        return "synthetic", f"k*={entry['generator']['support']}"
    return entry.get("published_as", name), ""


def cached_paths(entry: Entry, cache_dir: str | Path) -> list[Path]:
    """Where downloads of an entry's upstream files are kept."""
    return [Path(cache_dir, name) for name in _upstream_names(entry)]


@cache
def _folders(root: str) -> list[str]:
    return [folder for folder, _, _ in sorted(os.walk(root, followlinks=True))]


def find_file(name: str, data_dirs: Sequence[str]) -> str | None:
    """A file, plain or compressed, in `data_dirs` or below, or at `name` if that is a path."""
    folders = [""] if os.sep in name else [f for root in data_dirs for f in _folders(root)]
    paths = (os.path.join(folder, name + suffix) for folder in folders for suffix in _COMPRESSION)
    return next(filter(os.path.isfile, paths), None)


def locate(
    entry: Entry, data_dirs: Sequence[str], cache_dir: str | Path
) -> tuple[Entry, list[str]] | None:
    """The description and files of the first copy at hand: in `data_dirs`, then in the cache."""
    upstream = {key: value for key, value in entry.items() if key != "local_copy"}
    if entry["format"] in ("builtin", "synthetic"):
        return upstream, []
    copies = [upstream, *([upstream | entry["local_copy"]] if "local_copy" in entry else [])]
    for copy in copies:
        paths = [find_file(name, data_dirs) for name in file_names(copy)]
        if paths and all(paths):
            return copy, [path for path in paths if path]
    cached = cached_paths(entry, cache_dir)
    if cached and all(path.is_file() for path in cached):
        return upstream, [str(path) for path in cached]
    return None


def addresses(entry: Entry) -> list[list[str]]:
    """For each upstream file, its URL and then its mirrors."""
    urls = entry.get("urls", [])
    mirrors = entry.get("mirrors") or [[]] * len(urls)
    return [[url, *others] for url, others in zip(urls, mirrors, strict=True)]


def download_obstacle(entry: Entry, offline: bool) -> str | None:
    """Why a download is not worth trying, or None if it is."""
    if not entry.get("urls"):
        return "it has no direct download"
    if offline:
        return "`offline` is set"
    from sparseauc.experiments.downloads import host_obstacle

    first_file = addresses(entry)[0]
    return host_obstacle(first_file[0]) if all(map(host_obstacle, first_file)) else None


def unavailable_message(name: str, entry: Entry, reason: str, data_dirs: Sequence[str]) -> str:
    """Why a dataset is missing and where to put it."""
    source = " and ".join(entry.get("urls", [])) or entry.get("page", "its source")
    folder = data_dirs[0] if data_dirs else "a folder listed in `data_dirs`"
    return (
        f"{name} is unavailable: no local copy, and {reason}. "
        f"Put {' and '.join(file_names(entry))} "
        f"(plain or compressed; from {source}) in {folder} and run again."
    )
