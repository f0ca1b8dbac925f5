"""The stored forms of a dataset, of its splits and of its feature maps."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.artifacts import read_metadata, read_table, write_table
from sparseauc.experiments.datasets.synthetic import fresh_gaussians, shifted_gaussians
from sparseauc.families.fourier.maps import FourierMap


@dataclass(frozen=True)
class Prepared:
    """Unscaled rows with binary labels. `about` records their origin and any true features."""

    X: Matrix
    positive: NDArray[np.bool_]
    about: dict[str, Any]

    def for_seed(self, seed: int) -> "Prepared":
        """Itself, or for synthetic data that seed's own draw."""
        if "generator" not in self.about:
            return self
        X, support = shifted_gaussians(
            self.positive, self.about["features"], **self.about["generator"], seed=seed
        )
        return replace(self, X=X, about=self.about | {"support": support.tolist()})

    def fresh_draw(self) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Many new rows from the population of one seed's synthetic data, and their labels."""
        about = self.about
        return fresh_gaussians(about["features"], about["support"], about["generator"]["shift"])


@dataclass(frozen=True)
class Run:
    """One train/test split."""

    seed: int
    fold: int
    train: NDArray[np.int64]
    test: NDArray[np.int64]


def _row_lists(X: NDArray) -> Any:
    return pa.LargeListArray.from_arrays(np.arange(X.shape[0] + 1) * X.shape[1], X.ravel())


def _flat(table: Any, column: str) -> NDArray:
    return pa.concat_arrays(table[column].chunks).values.to_numpy()


def write_dataset(data: Prepared, path: str | Path) -> None:
    """One row per example: its label, its values and, if sparse, their columns."""
    columns = {"positive": data.positive}
    if isinstance(data.X, np.ndarray):
        columns["values"] = _row_lists(data.X)
    elif data.X is not None:
        for name, flat in (("values", data.X.data), ("indices", data.X.indices)):
            columns[name] = pa.LargeListArray.from_arrays(data.X.indptr.astype(np.int64), flat)
    write_table(columns, path, about=data.about)


def read_prepared(path: str | Path) -> Prepared:
    """The inverse of `write_dataset`."""
    table, about = read_table(path), read_metadata(path)["about"]
    shape, X = (table.num_rows, about["features"]), None
    if "indices" in table.column_names:
        from scipy.sparse import csr_array

        offsets = pa.concat_arrays(table["values"].chunks).offsets.to_numpy()
        X = csr_array((_flat(table, "values"), _flat(table, "indices"), offsets), shape, copy=True)
    elif "values" in table.column_names:
        X = _flat(table, "values").reshape(shape)
    return Prepared(X, table["positive"].to_numpy(), about)


def write_runs(runs: list[Run], path: str | Path, **metadata: Any) -> None:
    """One row per split."""
    write_table(pa.Table.from_pylist([vars(run) for run in runs]), path, **metadata)


def read_runs(path: str | Path) -> list[Run]:
    """The inverse of `write_runs`."""
    table = read_table(path)
    return [
        Run(seed.as_py(), fold.as_py(), train.values.to_numpy(), test.values.to_numpy())
        for seed, fold, train, test in zip(*table.columns, strict=True)
    ]


def write_maps(maps: Mapping[int, FourierMap], path: str | Path, **metadata: Any) -> None:
    """One row per seed and feature: a frequency at unit bandwidth, and a phase."""
    columns = {
        "seed": np.concatenate([np.full(m.phases.size, seed) for seed, m in maps.items()]),
        "frequency": _row_lists(np.vstack([m.frequencies for m in maps.values()])),
        "phase": np.concatenate([m.phases for m in maps.values()]),
    }
    write_table(columns, path, **metadata)


def read_maps(path: str | Path) -> dict[int, FourierMap]:
    """The inverse of `write_maps`."""
    table = read_table(path)
    seeds, phases = table["seed"].to_numpy(), table["phase"].to_numpy()
    frequencies = _flat(table, "frequency").reshape(seeds.size, -1)
    return {
        int(s): FourierMap(frequencies[seeds == s], phases[seeds == s]) for s in np.unique(seeds)
    }
