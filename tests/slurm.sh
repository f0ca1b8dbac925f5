#!/bin/bash
# Opt-in test on real SLURM. Run it as root on a disposable Debian or Ubuntu machine, with the
# `cluster` extra installed:  bash tests/slurm.sh [further Snakemake options]
# It starts a one-node cluster on loopback, checks that the quick table and a sharded fit equal
# the local ones, and stops what it started.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
if ! command -v slurmctld >/dev/null || ! command -v slurmd >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        slurmctld slurmd slurm-client munge
fi

work=$(mktemp -d)
chmod 755 "$work"
daemons=()
stop() {
    status=$?
    [ $status = 0 ] || tail -n 20 "$work"/*.log >&2
    scancel --quiet --user root 2>/dev/null || true
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    [ $status = 0 ] && rm -rf "$work" || echo "Failed; the files are in $work" >&2
}
trap stop EXIT

export SLURM_CONF=$work/slurm.conf
host=$(hostname -s)
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=86400
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=$(free -m | awk '/Mem/ {print $2}')
PartitionName=main Nodes=$host Default=YES State=UP
CONF
mkdir "$work"/{state,spool,local,cluster,bin}
# Snakemake drops SLURM_* variables, so inside a job srun needs to be told of this cluster again.
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" >"$work/bin/srun"
chmod +x "$work/bin/srun"
export PATH=$work/bin:$PATH
mungekey --create --keyfile "$work/munge.key"
munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" &>"$work/munge.log" &
daemons+=($!)
sleep 1
slurmctld -D &>"$work/slurmctld.log" &
daemons+=($!)
slurmd -D &>"$work/slurmd.log" &
daemons+=($!)
for _ in {1..30}; do
    [ "$(sinfo --noheader --format %t)" = idle ] && break
    sleep 1
done

python -m sparseauc.sharding.generate "$work/shards" --rows 20000 --shards 3
run() {
    snakemake default sharded --snakefile "$root/Snakefile" --configfile "$root/config/quick.yaml" "$@"
}
settings=(--config "data_dirs=[$root/data,${DATA_DIR:-$root/../shared/data}]" "cache_dir=$work/downloads"
    "shards=$work/shards" label=label)
run --directory "$work/local" --cores 2 "$@" "${settings[@]}"
# This cluster has no accounting database, so job states come from squeue.
run --directory "$work/cluster" --profile "$root/workflow/profiles/slurm" \
    --slurm-status-command squeue --slurm-no-account --slurm-init-seconds-before-status-checks 3 \
    --seconds-between-status-checks 3 "$@" "${settings[@]}"

grep -q ± "$work/local/results/quick/table2.csv"
cmp "$work"/{local,cluster}/results/quick/table2.csv
python - "$work" <<'PYTHON'
import sys

import sparseauc

local, cluster = (
    sparseauc.load(f"{sys.argv[1]}/{where}/results/quick-data/sharded/model.parquet").coef_
    for where in ("local", "cluster")
)
assert local.any() and (local == cluster).all()
PYTHON
echo "The cluster's results equal the local ones; SLURM ran $(squeue -h -t completed | wc -l) jobs."
