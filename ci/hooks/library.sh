# shellcheck shell=bash
# What the hooks for Slurm, NHC and node-problem-detector share. It needs bash 4.4, coreutils and
# util-linux. A check leaves its answer in two variables:
#   verdict   pass, fail, inconclusive, error, or unchecked if the settings leave the node out
#   reason    one line, of characters that no shell, `eval` or Slurm gives a meaning
# No answer passes through a file, since the disk may be full. That rules out here-strings too.

verdict=error
reason="no check was made"

# conclude VERDICT REASON
conclude() {
  verdict=$1
  reason=${2//[^A-Za-z0-9 .,:=\/_+@%-]/ }
  while [[ $reason == *"  "* ]]; do reason=${reason//  / }; done
  reason=${reason:0:200}
  reason=${reason% }
}

# shellcheck source=ci/hooks/settings.sh
source "${BASH_SOURCE[0]%/*}/settings.sh" || return
# shellcheck source=ci/hooks/run.sh
source "${BASH_SOURCE[0]%/*}/run.sh" || return

# False, with the verdict, if the settings leave this node out.
prepare() {
  load_settings
  is_among_nodes && return 0
  conclude unchecked "$node_name is not among the nodes of hooks.conf"
  return 1
}

# check_health HOOK MOST_SECONDS: passive, and so safe beside jobs.
check_health() {
  export -n SLURM_JOB_ID # or, called for a job, it would check only that job's GPUs
  local seconds=${settings[health_seconds]}
  check_node "$1" "$((seconds < $2 ? seconds : $2))" options --level health
}

node_is_unfit() {
  [[ $verdict == fail || ${settings[on_$verdict]-} == fail ]] ||
    [[ $verdict == inconclusive && -n $mistake && ${settings[on_error]} == fail ]]
}

# "gpuqual: ras-uncorrectable at 0000:23:00.0", "gpuqual: inconclusive: 2 checks could not run"
message() {
  case $verdict in
    pass | fail) echo "gpuqual: $reason" ;;
    unchecked) echo "gpuqual: not checked: $reason" ;;
    *) echo "gpuqual: $verdict: $reason" ;;
  esac
}

# Slurm drops what its hooks print, so it also goes to syslog.
log() {
  local priority=warning
  [[ $verdict == unchecked ]] && priority=info
  echo "$1"
  timeout 1 logger --tag gpuqual --priority "daemon.$priority" -- "$1" 2>/dev/null || true
}
