# Snakemake reads this profile on every run.
rerun-incomplete: true # resume after a crash without being asked
scheduler: greedy # the default solver spends a process on each scheduling round
