# shellcheck shell=bash
# What the hooks for Slurm, NHC and node-problem-detector share. It needs bash 4.4, coreutils and
# util-linux. A check leaves its answer in two variables:
#   verdict   pass, fail, inconclusive or error
#   reason    one line, of characters that no shell, `eval` or Slurm gives a meaning

verdict=error
reason="no check was made"

declare -A settings=(
  [nodes]='*' [program]='' [path]=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  [options]='' [prolog_options]='--level quick' [health_seconds]=40 [prolog_seconds]=120
  [slurm_gpus]=files [on_inconclusive]=log [on_error]=log [reports]=/var/log/gpuqual
)
export PATH=${settings[path]} LC_ALL=C
node_name=${SLURMD_NODENAME:-${HOSTNAME%%.*}}

# conclude VERDICT REASON
conclude() {
  verdict=$1
  reason=${2//[^A-Za-z0-9 .,:=\/_+@%-]/ }
  while [[ $reason == *"  "* ]]; do reason=${reason//  / }; done
  reason=${reason:0:200}
  reason=${reason% }
}

# set_one KEY VALUE
set_one() {
  local valid='.*'
  case $1 in
    *_seconds) valid='[1-9][0-9]{0,5}' ;;
    on_*) valid='log|fail' && set -- "$1" "${2,,}" ;;
    # Slurm's lists, such as gpu[01-16] or a,b, would match no node and so turn the hooks off. So
    # would a word processor's quotes and dashes.
    nodes) valid='[^,]+' && [[ $2 =~ \[[^]]*[0-9]{2}|[^[:print:][:blank:]] ]] && return 1 ;;
    path | reports | slurm_gpus) valid='.+' ;;
  esac
  [[ -n ${settings[$1]+known} && $2 =~ ^($valid)$ ]] && settings[$1]=$2
}

# bare_value TEXT: without the spaces and quotes around it, and the comment after it.
bare_value() {
  local quoted="^\s*(\"([^\"]*)\"|'([^']*)')\s*(#.*)?$" spaced='^\s*(.*\S)?'
  if [[ $1 =~ $quoted ]]; then
    printf %s "${BASH_REMATCH[2]}${BASH_REMATCH[3]}"
  elif [[ ${1%%[[:blank:]]#*} =~ $spaced ]]; then
    printf %s "${BASH_REMATCH[1]}"
  fi
}

# The file is read, never run. Dropping these bytes makes UTF-16 read like plain text.
load_settings() {
  local file=${GPUQUAL_HOOKS_CONF:-/etc/gpuqual/hooks.conf} text line number=0
  local setting='^\s*(\w+)\s*=(.*)$' comment='^\s*(#|$)' key
  [[ -e $file || -n ${GPUQUAL_HOOKS_CONF-} ]] || return 0
  if ! text=$(tr -d '\000\376\377' 2>/dev/null <"$file"); then
    conclude error "cannot read $file"
    return 1
  fi
  text=${text//$'\r\n'/$'\n'}
  text=${text//$'\r'/$'\n'}
  text=${text//$'\xc2\xa0'/ } # no-break spaces, as in text copied from a web page
  while IFS= read -r line; do
    number=$((number + 1))
    [[ $line =~ $comment ]] && continue
    if [[ $line =~ $setting ]]; then
      key=${BASH_REMATCH[1],,}
      set_one "$key" "$(bare_value "${BASH_REMATCH[2]}")" && continue
    fi
    conclude error "unknown setting or bad value in $file, line $number: $line"
    return 1
  done <<<"${text#$'\xef\xbb\xbf'}"
  PATH=${settings[path]}:$PATH
}

# False, with the verdict, if the settings are wrong or leave this node out.
prepare() {
  load_settings || return 1
  local pattern patterns
  read -ra patterns <<<"${settings[nodes]}"
  for pattern in "${patterns[@]}"; do
    # shellcheck disable=SC2053  # it is a pattern
    [[ $node_name == $pattern ]] && return 0
  done
  conclude pass "not checked: $node_name is not among the nodes of hooks.conf"
  return 1
}

find_program() {
  local prefix=${BASH_SOURCE[0]%/share/gpuqual/*} installed=gpuqual
  [[ -x $prefix/bin/gpuqual ]] && installed=$prefix/bin/gpuqual
  echo "${settings[program]:-$installed}"
}

# judge STATUS OUTPUT_FILE SECONDS: the exit status and the last line must agree.
judge() {
  local last label='' text
  last=$(tail -n 1 "$2")
  grep -q '^REHEARSAL' "$2" && label='REHEARSAL '
  text=${last#*: }
  text=$label${text% (*}
  case $1:$last in
    0:PASS:*) conclude pass "$text" ;;
    1:FAIL:* | 124:FAIL:*) conclude fail "$text" ;;
    3:INCONCLUSIVE:*) conclude inconclusive "$text" ;;
    124:*) conclude fail "${label}hang: no verdict in $3 s" ;;
    *) conclude error "gpuqual ended with status $1: $last" ;;
  esac
}

# run_gpuqual HOOK SECONDS OPTION...: returns within SECONDS + 2, even if gpuqual cannot be killed.
run_gpuqual() {
  local hook=$1 seconds=$2 folder options status began=$SECONDS lock=()
  shift 2
  if ! folder=$({ mkdir -p "${settings[reports]}" &&
    mktemp -d "${settings[reports]}/running-XXXXXX"; } 2>&1); then
    conclude error "$folder"
    return
  fi
  read -ra options <<<"${settings[options]}"
  # Whatever stays stuck in the driver keeps the lock, so that periodic checks do not pile up
  # behind it. It gets none of the caller's streams, whose readers would wait for it.
  [[ $hook == prolog ]] || lock=(flock --no-fork "${settings[reports]}/$hook.lock")
  {
    timeout --kill-after=2 "$seconds" "${lock[@]}" "$(find_program)" run --out "$folder" \
      "${options[@]}" "$@" </dev/null &>"$folder/output.txt" 3>&- 4>&-
    status=$?
  } 2>/dev/null
  ((status == 137 && SECONDS - began >= seconds)) && status=124
  judge "$status" "$folder/output.txt" "$seconds"
  if [[ $verdict != pass ]]; then
    rm -rf "${settings[reports]:?}/$hook-$verdict"
    mv -T "$folder" "${settings[reports]}/$hook-$verdict"
  fi
  rm -rf "$folder"
}

# check_health HOOK MOST_SECONDS: passive, and so safe beside jobs.
check_health() {
  local seconds=${settings[health_seconds]}
  run_gpuqual "$1" "$((seconds < $2 ? seconds : $2))" --level health
}

node_is_unfit() {
  [[ $verdict == fail || ${settings[on_$verdict]-} == fail ]]
}

# "gpuqual: ras-uncorrectable at 0000:23:00.0", "gpuqual: inconclusive: 2 checks could not run"
message() {
  case $verdict in
    pass | fail) echo "gpuqual: $reason" ;;
    *) echo "gpuqual: $verdict: $reason" ;;
  esac
}

# Slurm drops what its hooks print, so it also goes to syslog.
log() {
  echo "$1"
  timeout 1 logger --tag gpuqual --priority daemon.warning -- "$1" 2>/dev/null || true
}
