# shellcheck shell=bash
# sequence.sh STEP... -- COMMAND...: on one virtual node, each step and then the command, whose exit
# status is this script's. A step that fails ends it with 125. Steps may use the functions below.

# device N: the folder of GPU N in sysfs.
device() { printf '/sys/bus/pci/devices/0000:%02x:00.0' "$((3 + 32 * $1))"; }

# await COMMAND...: until it succeeds.
await() {
  local began=$SECONDS
  until "$@"; do
    ((SECONDS - began < 120)) || return
    sleep 0.1
  done
}

# job OPTION...: someone's work on the GPUs, which runs until end_jobs or the end of the sequence.
job() { gpuqual-suites --xnack=off "$@" >>job.txt 2>&1 & }

end_jobs() {
  jobs -p | xargs -r kill -KILL 2>/dev/null
  wait 2>/dev/null
}

is_logged() { grep -qF "$1" /dev/kmsg; }

is_critical() {
  local sensors=("$(device "$1")"/hwmon/*)
  (($(cat "${sensors[0]}/temp2_input") >= $(cat "${sensors[0]}/temp2_crit")))
}

trap end_jobs EXIT
# Earlier runs keep their reports there.
export TMPDIR=$PWD
while [[ $1 != -- ]]; do
  echo "+ $1"
  eval "$1" || exit 125
  shift
done
"${@:2}"
