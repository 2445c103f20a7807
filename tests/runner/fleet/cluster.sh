# shellcheck shell=bash
# A real Slurm with a virtual node behind each slurmd, for ci/test-slurm. Everything that it writes
# is under $cluster, in memory. It expects namespaces of its own, and sets their host name.

cluster=${cluster:?}
gpuqual=${gpuqual:?}
nodes=(n1 n2 n3 n4)
declare -A slurmd_of

export SLURM_CONF=$cluster/slurm.conf

# await WHAT COMMAND...
await() {
  local what=$1 began=$SECONDS
  shift
  until "$@"; do
    ((SECONDS - began < 90)) || fail "waited in vain for $what"
    sleep 0.2
  done
}

# inject NODE [FAULT]: for whatever starts on the node from now on.
inject() { echo "${2:+--inject $2}" >"$cluster/$1/faults"; }

# A hook that is not enabled does nothing. Slurm itself is configured with both throughout.
enable_hook() { touch "$cluster/$1.enabled"; }
disable_hook() { rm "$cluster/$1.enabled"; }

state_of() { sinfo --all --noheader --Node --nodes="$1" --format=%T | sort -u; }
reason_of() { sinfo --all --noheader --Node --nodes="$1" --format=%E | sort -u; }
drained_nodes() { sinfo --all --noheader --Node --states=drain --format=%N | sort -u | xargs; }
is_in_state() { [[ $(state_of "$1") == "$2" ]]; }
all_are_idle() { [[ $(sinfo --all --noheader --format=%T 2>/dev/null | sort -u) == idle ]]; }

write_slurm_conf() {
  cat >"$SLURM_CONF" <<END
ClusterName=gpuqual
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$cluster/munge.socket
StateSaveLocation=$cluster/state
SlurmctldPidFile=$cluster/slurmctld.pid
SlurmdPidFile=$cluster/%n/slurmd.pid
SlurmdSpoolDir=$cluster/%n/spool
SlurmdLogFile=$cluster/%n/slurmd.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
MessageTimeout=30
BatchStartTimeout=120
ReturnToService=1
GresTypes=gpu
HealthCheckProgram=$cluster/health-check
HealthCheckInterval=3600
Prolog=$cluster/prolog
NodeName=DEFAULT CPUs=2 Gres=gpu:mi210:2
NodeName=n[1-4] NodeHostname=localhost Port=[7001-7004]
PartitionName=gpu Nodes=n[1-3] Default=YES
PartitionName=spare Nodes=n4 Hidden=YES
END
  echo "CgroupPlugin=cgroup/v1" >"$cluster/cgroup.conf"
  # slurmd numbers GPUs by their device files, and never opens them. These are copies of /dev/null.
  mknod "$cluster/renderD128" c 1 3
  mknod "$cluster/renderD129" c 1 3
  echo "Name=gpu Type=mi210 File=$cluster/renderD[128-129]" >"$cluster/gres.conf"
}

# Slurm gives jobs and hooks an environment of its own making, so each enters its node here.
write_entrances() {
  cat >"$cluster/on-node" <<END
#!/bin/sh
export TMPDIR=$cluster/tmp SLURM_CONF=$SLURM_CONF
export GPUQUAL_HOOKS_CONF=$cluster/\$SLURMD_NODENAME/hooks.conf
read -r faults <$cluster/\$SLURMD_NODENAME/faults
exec "$gpuqual" virtual 2xmi210 \$faults -- "\$@"
END
  cat >"$cluster/gpuqual" <<END
#!/bin/sh
exec $cluster/on-node sh -c 'echo \$\$ >$cluster/\$SLURMD_NODENAME/gpuqual.pid; exec "\$@"' \\
  sh "$gpuqual" "\$@"
END
  local hook
  for hook in health-check prolog; do
    cat >"$cluster/$hook" <<END
#!/bin/sh
[ -e $cluster/$hook.enabled ] || exit 0
exec >>$cluster/\$SLURMD_NODENAME/$hook.log 2>&1
$cluster/on-node "$PWD/ci/slurm/$hook"
status=\$?
echo "exit \$status"
exit \$status
END
  done
  chmod +x "$cluster"/{on-node,gpuqual,health-check,prolog}
}

# Each node has a $cluster/local of its own, as real ones have their own /tmp.
start_slurmd() {
  # shellcheck disable=SC2016  # for the inner shell
  unshare --mount sh -c 'mount -t tmpfs local "$0" && exec slurmd -D -N "$1"' \
    "$cluster/local" "$1" &>>"$cluster/$1/slurmd.out" &
  slurmd_of[$1]=$!
}

stop_slurmd() {
  kill "${slurmd_of[$1]}"
  wait "${slurmd_of[$1]}" || true
}

start_cluster() {
  mount -t tmpfs -o mode=755 cluster "$cluster"
  hostname localhost
  ip link set lo up
  # Name lookups fail on a machine whose only address is 127.0.0.1.
  ip address add 127.0.0.2/8 dev lo
  mkdir "$cluster"/{state,tmp,local}
  write_slurm_conf
  write_entrances

  mungekey --create --keyfile="$cluster/munge.key"
  munged --foreground --socket="$cluster/munge.socket" --key-file="$cluster/munge.key" \
    --pid-file="$cluster/munged.pid" --seed-file="$cluster/munge.seed" &>"$cluster/munged.log" &
  await munged test -S "$cluster/munge.socket"
  slurmctld -D &>"$cluster/slurmctld.log" &
  local node
  for node in "${nodes[@]}"; do
    mkdir -p "$cluster/$node/spool"
    inject "$node"
    cat >"$cluster/$node/hooks.conf" <<END
program = $gpuqual
reports = $cluster/$node/reports
prolog_options = --filter Bandwidth.Triad --xnack off
END
    start_slurmd "$node"
  done
  await "the nodes to register" all_are_idle
}
