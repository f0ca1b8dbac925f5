# The `sharded` target: snakemake --cores 4 sharded --config shards=my_folder label=outcome
# It also reads label, positive, drop, categories, time, group and id.
# docs/large-data.md explains every key.

shards: null # a folder of Parquet files, or a pattern such as "logs/2024-*.parquet"

sharded:
  kernel: linear # additive, auto, linear, rbf, adaptive or card
  k: null # 128, or every feature if there are fewer
  ridge: null # by default it follows the data's shape
  D: 1024 # rbf: the number of Fourier features
  bandwidth: 1.0 # rbf
  sample_rows: null # as --max-rows of `sparseauc fit`
  scheduler: null # the address of a Dask scheduler, whose workers then read the files
  seed: 0
