#!/usr/bin/env bash
# tests/with_slurm.sh COMMAND...
#
# Runs a command beside a real one-node Slurm. Both live in namespaces of their own, so the daemons
# listen on a private loopback, and end with the command.
set -euo pipefail

if [[ ${1:-} != --inside ]]; then
  as_user=()
  ((EUID == 0)) || as_user=(--map-current-user --keep-caps)
  exec unshare "${as_user[@]}" --net --pid --fork --kill-child --mount-proc "$0" --inside "$@"
fi
shift

PATH=$PATH:/usr/sbin:/sbin
ip link set lo up
# Slurm resolves no name on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
chmod 755 "$state"
mungekey --create --keyfile "$state/key"
munged --force --key-file "$state/key" --socket "$state/munge" --pid-file "$state/munge.pid" \
  --log-file "$state/munge.log" --seed-file "$state/seed"

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$state/munge
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=4 RealMemory=4000
PartitionName=main Nodes=node Default=YES
PartitionName=other Nodes=node
END
slurmctld
slurmd -N node

for ((tries = 0; tries < 120; ++tries)); do
  if [[ $(sinfo --noheader --partition=main --format=%t 2>&1) == idle ]]; then
    "$@"
    exit
  fi
  sleep 0.5
done
echo "Slurm did not start:" >&2
cat "$state"/*.log >&2
exit 1
