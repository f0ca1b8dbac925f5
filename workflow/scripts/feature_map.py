"""Draw a Fourier map for each seed."""

from typing import Any

from job import run

from sparseauc.artifacts import read_metadata, read_table
from sparseauc.data.prepared import write_maps
from sparseauc.features import FourierMap
from sparseauc.protocol import fourier_size


def main(job: Any) -> None:
    n_inputs = read_metadata(job.input.data)["about"]["features"]
    size = fourier_size(job.params.fourier, max(read_metadata(job.input.splits)["n_train"]))
    seeds = read_table(job.input.splits)["seed"].to_pylist()
    maps = {seed: FourierMap.draw(n_inputs, size, seed) for seed in dict.fromkeys(seeds)}
    write_maps(maps, job.output[0], fourier=job.params.fourier)


run(main, globals())
