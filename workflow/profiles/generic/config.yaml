# snakemake --profile workflow/profiles/generic results/table2.csv
executor: cluster-generic

# Your scheduler's three commands; these are for PBS Pro. The job script is appended to the first,
# which must print the job's id. Only a job with a GPU names `ngpus`, which OpenPBS lacks by default.
cluster-generic-submit-cmd: >-
  qsub -V -N {rule} -l select=1:ncpus={threads}:mem={resources.mem_mb}mb$([ {resources.gpu} = 0 ] || echo :ngpus={resources.gpu})
  -l walltime=00:{resources.runtime}:00
# Given a job's id, prints running, success or failed. Without it, a killed job would hang the run.
cluster-generic-status-cmd: pbs-status.sh
cluster-generic-cancel-cmd: qdel

default-resources:
  mem_mb: 1000
  runtime: 30
  gpu: 0

jobs: 100
local-cores: 2 # for downloads, splits, tables and figures
retries: 2 # each retry asks for more memory and time
latency-wait: 60
rerun-incomplete: true
