# shellcheck shell=bash
# The part of library.sh that runs gpuqual and judges its answer, whatever state the disks are in.
# shellcheck disable=SC2154  # library.sh and settings.sh set these variables

status=0  # of the latest run of gpuqual, with 124 for one that ran out of time
output='' # the end of what it printed
place=''  # the folder that has its folder, the lock and the kept runs; empty if none has room
folder=''
began=0   # when it started, in SECONDS

# on_disk SCRIPT ARGUMENT...: gives up on a file system that does not answer.
on_disk() {
  { timeout --signal=KILL 2 "$BASH" -c "$1" - "${@:2}" </dev/null &>/dev/null 3>&- 4>&-; } 2>/dev/null
}

# Writing is the one test that also notices a quota, a read-only mount and `ulimit -f`.
has_room() {
  # shellcheck disable=SC2016  # the other shell expands it
  on_disk 'probe=$(mktemp -p "$1") || exit
    head -c 4M /dev/zero >"$probe"; written=$?; rm -f "$probe"; exit "$written"' "$1"
}

# Sets `places`: `reports`, and then a folder in each of `spare_folders`.
list_places() {
  split_words "${settings[spare_folders]}"
  places=("${settings[reports]}" "${words[@]/%//gpuqual-hooks-$EUID}")
}

# Anyone can make a folder in /tmp, and whoever held its lock could fake a hang.
is_ours() { [[ $1 == "${settings[reports]}" ]] || [[ -O $1 && ! -L $1 ]]; }

make_place() {
  local mode=700
  [[ $1 == "${settings[reports]}" ]] && mode=755
  # shellcheck disable=SC2016
  on_disk 'mkdir -p -m "$2" "$1"' "$1" "$mode" && is_ours "$1"
}

# Moves on to the next of `places` that has room. Past the last, gpuqual is left to find its own.
take_next_place() {
  while ((${#places[@]} > 0)); do
    place=${places[0]} places=("${places[@]:1}")
    make_place "$place" && has_room "$place" && return
  done
  place=''
}

# capture COMMAND...: sets `status` and `output`. What stays stuck in the driver holds the pipe
# open, so a mark ends the reading. It gets none of the caller's streams, whose readers would wait.
capture() {
  local mark="status-$$-$RANDOM" line
  status=125 output=''
  while IFS= read -r line; do
    [[ $line == "$mark "* ]] && status=${line#* } && break
    [[ -n $line ]] && output+=$line$'\n'
    ((${#output} > 100000)) && output=${output: -50000} # it must fit in one argument
  done < <(
    exec </dev/null 2>/dev/null 3>&- 4>&-
    ("$@" 2>&1)
    printf '\n%s %d\n' "$mark" "$?"
  )
}

# run_once HOOK DEADLINE OPTION...: returns within 2 s of DEADLINE, even if gpuqual cannot be killed.
run_once() {
  local hook=$1 deadline=$2 lock=() out=()
  shift 2
  # shellcheck disable=SC2016
  [[ -n $folder ]] && on_disk 'rm -rf "$1"' "$folder"
  folder=${place:+$place/running-$$-$RANDOM}
  if [[ -n $place ]]; then
    out=(--out "$folder")
    # Whatever stays stuck in the driver keeps the lock, so that periodic checks do not pile up.
    [[ $hook == prolog ]] || lock=(flock --no-fork "$place/$hook.lock")
  fi
  began=$SECONDS
  capture timeout --kill-after=2 "$((deadline > SECONDS ? deadline - SECONDS : 1))" \
    "${lock[@]}" "${settings[program]}" run "${out[@]}" "$@"
  ((status == 137 && SECONDS >= deadline)) && status=124
}

# Status 2 is for a mistake in the options, or for a disk that filled up during the run.
run_where_there_is_room() {
  run_once "$@"
  while ((status == 2)) && [[ -n $place ]] && ! has_room "$place"; do
    take_next_place
    run_once "$@"
  done
}

# run_despite_options HOOK DEADLINE OPTION...: with `site_options` before those. If gpuqual refuses
# them, it leaves out one at a time, and at last all.
run_despite_options() {
  local first next
  run_where_there_is_room "${@:1:2}" "${site_options[@]}" "${@:3}"
  ((status == 2 && ${#site_options[@]} > 0)) || return 0
  note_mistake "gpuqual refuses the options of hooks.conf: $(last_line)"
  for ((first = 0; first < ${#site_options[@]}; first = next)); do
    next=$((first + 1))
    while [[ ${site_options[next]---} != --* ]]; do next=$((next + 1)); done
    ((next - first == ${#site_options[@]})) && break
    run_once "${@:1:2}" "${site_options[@]:0:first}" "${site_options[@]:next}" "${@:3}"
    ((status == 2)) || return 0
  done
  run_once "$@"
}

last_line() { printf %s "$output" | tail -n 1; }

# A run that was killed may have recorded a failure before it could print one.
has_recorded_failure() {
  # shellcheck disable=SC2016
  [[ -n $folder ]] && on_disk '[[ -s $2/events.jsonl ]] && { "$1" report "$2"; (($? == 1)); }' \
    "${settings[program]}" "$folder"
}

# judge SECONDS DEADLINE: a pass needs the status and the verdict's line to agree. For a
# failure either is enough.
judge() {
  local line label='' text
  line=$(printf %s "$output" | grep -aE '^(PASS|FAIL|INCONCLUSIVE): ' | tail -n 1)
  [[ $'\n'$output == *$'\n'REHEARSAL* ]] && label='REHEARSAL '
  text=${line#*: }
  text=$label${text% (*}
  case $status:$line in
    0:PASS:*) conclude pass "$text" ;;
    *:FAIL:*) conclude fail "$text" ;;
    1:*) conclude fail "${label}a failure whose verdict line is lost: $(last_line)" ;;
    3:INCONCLUSIVE:*) conclude inconclusive "$text" ;;
    124:*)
      conclude fail "${label}hang: no verdict in $1 s"
      # Slow disks or a run that had to start again may have left it too little.
      ((began - ($2 - $1) > 2 + $1 / 2)) && conclude inconclusive "too little time was left for a run"
      ;;
    *)
      conclude error "gpuqual ended with status $status: $(last_line)"
      has_recorded_failure && conclude fail "${label}a failure was recorded, and then $reason"
      ;;
  esac
}

# keep_run HOOK: the latest of each verdict but `pass`.
keep_run() {
  [[ -n $folder ]] || return 0
  # shellcheck disable=SC2016
  on_disk '[[ $3 == pass ]] || {
      mkdir -p "$1"; printf %s "$4" >"$1/output.txt"; rm -rf "$2-$3"; mv -T "$1" "$2-$3"; }
    rm -rf "$1"' "$folder" "$place/$1" "$verdict" "$output"
}

# check_node HOOK SECONDS SETTINGS OPTION...: SETTINGS names those that hold the site's options.
# It returns within SECONDS + 4.
check_node() {
  local hook=$1 seconds=$2 name index site_options=() places deadline=$((SECONDS + $2))
  for name in $3; do
    split_words "${settings[$name]}"
    site_options+=("${words[@]}")
  done
  # A run that is told to outlast the hook would be taken for a hang.
  for index in "${!site_options[@]}"; do
    [[ ${site_options[index]-} == --duration?(=*) ]] || continue
    note_mistake "--duration cannot be among the options of hooks.conf"
    [[ ${site_options[index]} == *=* ]] || unset "site_options[index + 1]"
    unset "site_options[index]"
  done
  site_options=("${site_options[@]}")
  list_places
  take_next_place
  # The runtime needs temporary files to start, and only the prolog starts it.
  [[ $hook == prolog && -n $place ]] && ! has_room "${TMPDIR:-/tmp}" && export TMPDIR=$place
  run_despite_options "$hook" "$deadline" "${@:4}"
  judge "$seconds" "$deadline"
  # What was checked may be less than the site asked for.
  case ${mistake:+$verdict} in
    pass) conclude error "$mistake" ;;
    inconclusive | error) conclude "$verdict" "$mistake, and $reason" ;;
  esac
  keep_run "$hook"
}
