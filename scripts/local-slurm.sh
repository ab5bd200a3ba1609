#!/usr/bin/env bash
# Usage: local-slurm.sh COMMAND... Runs a command, as root, beside a Slurm cluster of two nodes that
# both are this machine. Each node claims 4 CPUs, and has a host name of its own.
#
# The cluster and the command live in namespaces of their own. Their network has only a loopback
# device, and all their processes end with the command. A Slurm that the machine runs is not touched.
set -euo pipefail

nodes=(node1 node2)
PATH=$PATH:/usr/sbin

# The outer call makes the folder and the namespaces, and calls the script again within them.
if [[ ${1:?it needs a command} != --inside ]]; then
  ((EUID == 0)) || { echo "local-slurm.sh must run as root." >&2 && exit 3; }
  state=$(mktemp -d)
  trap 'rm -rf "$state"' EXIT
  chmod 755 "$state" # munged wants its socket within everyone's reach
  unshare --net --uts --pid --mount-proc --kill-child "${BASH_SOURCE[0]}" --inside "$state" "$@"
  exit
fi
state=$2
shift 2
export SLURM_CONF=$state/slurm.conf

write_configuration() {
  cat <<END
ClusterName=fieldmark
SlurmctldHost=control(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/control
SlurmctldPidFile=$state/control.pid
SlurmdSpoolDir=$state/%n
SlurmdPidFile=$state/%n.pid
SlurmdLogFile=$state/%n.log
TmpFS=$state/%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ReturnToService=2
MpiDefault=none
PartitionName=all Nodes=ALL Default=YES State=UP
END
  local node port=6818
  for node in "${nodes[@]}"; do
    echo "NodeName=$node NodeHostname=$node NodeAddr=127.0.0.1 Port=$((port++)) CPUs=4"
  done
}

# Runs a command until it succeeds, for up to a minute.
await() {
  local end=$((SECONDS + 60))
  until "$@" 2>/dev/null; do
    if ((SECONDS > end)); then
      tail "$state"/*.log >&2
      echo "Slurm did not start: waited in vain for $*" >&2
      exit 3
    fi
    sleep 0.2
  done
}

nodes_are_idle() { [[ $(sinfo --noheader --format '%D %t') == "${#nodes[@]} idle" ]]; }

ip link set lo up
# Slurm's look-ups find no IPv4 address unless there is one other than 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
hostname control
echo "127.0.0.1 localhost control ${nodes[*]}" >"$state/hosts"
mount --bind "$state/hosts" /etc/hosts

write_configuration >"$SLURM_CONF"
mkdir "$state/control"
mungekey --create --keyfile "$state/munge.key"
munged --foreground --key-file "$state/munge.key" --socket "$state/munge.socket" \
  --pid-file "$state/munge.pid" --seed-file "$state/munge.seed" &>"$state/munge.log" &
await test -S "$state/munge.socket"
slurmctld -D &>"$state/control.log" &
for node in "${nodes[@]}"; do
  mkdir "$state/$node"
  unshare --uts sh -c "hostname $node && exec slurmd -D -N $node" &>"$state/$node-start.log" &
done
await nodes_are_idle

"$@"
