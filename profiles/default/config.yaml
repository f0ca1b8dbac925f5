# Snakemake reads this profile on every run. A flag on the command line replaces its key here.
__use_yte__: true
__definitions__:
  - from sparseauc.experiments import machine

rerun-incomplete: true # resume after a crash without being asked
scheduler: greedy # the default solver spends a process on each scheduling round
logger: [sparseauc]

# A cluster's limits are its scheduler's business.
?if machine.is_local_run():
  resources: ?machine.totals()
  default-resources: {cpus: threads, mem_mb: 0, disk_mb: 0}
  max-threads: ?machine.usable_cores()
  max-jobs-per-timespan: ?machine.unlimited_rate()
