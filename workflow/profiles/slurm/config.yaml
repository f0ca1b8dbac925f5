# snakemake --profile workflow/profiles/slurm results/table2.csv
# GPU jobs need snakemake-executor-plugin-slurm 2.7.1 or later. Earlier releases add
# --ntasks-per-gpu=1, which srun refuses.
executor: slurm

default-resources:
  # Your cluster's names go here. Left out, SLURM's defaults apply.
  # slurm_account: my_project
  # slurm_partition: cpu
  mem_mb: 1000
  runtime: 30

jobs: 100
local-cores: 2 # for downloads, splits, tables and figures
retries: 2 # each retry asks for more memory and time
latency-wait: 60
rerun-incomplete: true
