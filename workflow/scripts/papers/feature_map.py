"""Draw a Fourier map for each seed."""

from sparseauc.core.artifacts import read_metadata, read_table
from sparseauc.experiments.datasets.prepared import write_maps
from sparseauc.experiments.jobs import Job, run
from sparseauc.experiments.protocol import fourier_size
from sparseauc.families.fourier.maps import FourierMap


def main(job: Job) -> None:
    n_inputs = read_metadata(job.input.data)["about"]["features"]
    size = fourier_size(job.params.fourier, max(read_metadata(job.input.splits)["n_train"]))
    seeds = read_table(job.input.splits)["seed"].to_pylist()
    maps = {seed: FourierMap.draw(n_inputs, size, seed) for seed in dict.fromkeys(seeds)}
    write_maps(maps, job.output[0], fourier=job.params.fourier)


run(main, globals())
