# shellcheck shell=bash
# The tests that ci/test-slurm runs. n1 to n3 are the partition `gpu`, and n2 is the faulty one.
set -euo pipefail
# The first process of a namespace gets only the signals that it asks for.
trap 'exit 130' INT TERM HUP

fail() {
  echo "FAILED: $*"
  sinfo --all --Node --format='%N %T %E' || true
  squeue --all --states=all || true
  tail -n 20 "$cluster"/{output,errors,slurmctld.log} "$cluster"/n?/{health-check,prolog}.log \
    2>/dev/null || true
  tail -n 5 "$cluster"/munged.log "$cluster"/n?/slurmd.log || true
  exit 1
}

# shellcheck source=tests/runner/fleet/cluster.sh
source tests/runner/fleet/cluster.sh

# expect WHAT ACTUAL PATTERN
expect() {
  # shellcheck disable=SC2053  # it is a pattern
  [[ $2 == $3 ]] || fail "$1 is '$2', not '$3'"
}

# start_fleet FOLDER OPTION...
start_fleet() {
  out=$cluster/$1
  "$gpuqual" fleet --program "$cluster/gpuqual" --out "$out" "${@:2}" \
    >"$cluster/output" 2>"$cluster/errors" &
  fleet_pid=$!
}

# finish_fleet EXIT_CODE
finish_fleet() {
  local code=0
  wait "$fleet_pid" || code=$?
  expect "the exit code" "$code" "$1"
}

# fleet EXIT_CODE FOLDER OPTION...
fleet() {
  start_fleet "${@:2}"
  finish_fleet "$1"
}

# "n1:pass n2:fail n3:no-report/timeout"
statuses() {
  python3 -c '
import json, sys
for node in json.load(sys.stdin)["nodes"]:
    print(node["node"] + ":" + "/".join(filter(None, [node["status"], node["cause"]])))
' <"$out/fleet.json" | xargs
}

printed() { cat "$cluster/output" "$cluster/errors"; }
queue() { squeue --all --noheader --format=%T "$@" | xargs; }
queue_is_empty() { [[ -z $(queue) ]]; }
is_running() { [[ $(queue --jobs="$1") == RUNNING ]]; }
has_a_result() { grep -qs '"type":"result"' "$out/nodes/$1/events.jsonl"; }
fleet_job_on() { squeue --all --noheader --nodelist="$1" --format=%i; }
resume() { scontrol update NodeName="$1" State=RESUME; }

mend() {
  local node
  for node in "${nodes[@]}"; do inject "$node"; done
  await "the queue to empty" queue_is_empty
  for node in $(drained_nodes); do resume "$node"; done
  await "the nodes to return" all_are_idle
}

test_finds_the_faulty_node_and_no_other() {
  inject n2 slow-hbm:gpu=1
  fleet 1 slow --partition gpu -- --filter Bandwidth.Triad --xnack off
  expect "the result" "$(statuses)" "n1:pass n2:fail n3:pass"
  expect "the output" "$(printed)" "*n2: slow-memory at 0000:23:00.0*REHEARSAL*"
  expect "what is drained without --drain" "$(drained_nodes)" ""
  expect "the jobs' GPUs" "$(queue --states=all --format=%b)" "*gpu:2 *gpu:2 *gpu:2"
  bash -c "$(grep '^  scontrol ' "$cluster/output")"
  expect "what the printed commands drain" "$(drained_nodes)" n2
}

test_drains_only_the_faulty_node() {
  inject n2 ecc-uncorrectable:gpu=1
  fleet 1 "it's 100%j \$HOME" --nodes 'n[1-4]' --drain --json -- --level health
  expect "the result" "$(statuses)" "n1:pass n2:fail n3:pass n4:pass"
  cmp "$cluster/output" "$out/fleet.json"
  expect "what is drained" "$(drained_nodes)" n2
  expect "the reason" "$(reason_of n2)" "gpuqual REHEARSAL: ras-uncorrectable at 0000:23:00.0"
}

test_passes_healthy_nodes_and_shows_an_outlier() {
  inject n2 slow-hbm:gpu=1,factor=0.92
  fleet 0 outlier --nodes 'n[1-4]' --drain -- --filter Bandwidth.Triad --xnack off
  expect "the result" "$(statuses)" "n1:pass n2:pass n3:pass n4:pass"
  expect "the nodes that stand out" "$(grep Bandwidth.Triad "$cluster/output" | grep -ow 'n[1-4]')" n2
  expect "what is drained" "$(drained_nodes)" ""
}

test_a_drained_node_and_a_busy_one_are_findings() {
  scontrol update NodeName=n1 State=DRAIN Reason="bad DIMM"
  local other
  other=$(sbatch --parsable --nodelist=n2 --output=/dev/null --wrap 'sleep 600')
  await "another's job to start" is_running "$other"
  fleet 1 busy --nodes 'n[1-2]' --deadline 2s --drain -- --level health
  expect "the result" "$(statuses)" "n1:no-report/unavailable n2:no-report/deadline"
  expect "what is drained" "$(drained_nodes) $(reason_of n1)" "n1 bad DIMM"
  expect "the queue" "$(queue --format=%i)" "$other"
  scancel "$other"
}

test_a_node_that_dies_in_its_run_is_a_finding() {
  start_fleet dying --partition gpu --drain -- --level health --duration 10m
  for node in n1 n2 n3; do await "$node to begin" has_a_result "$node"; done
  scancel "$(fleet_job_on n1)"
  scontrol update NodeName=n2 State=DOWN Reason="power"
  kill -KILL "$(<"$cluster/n3/gpuqual.pid")"
  finish_fleet 1
  expect "the result" "$(statuses)" "n1:no-report/cancelled n2:no-report/node-failure n3:no-report/killed"
  expect "what is drained" "$(drained_nodes)" "n2 n3"
  expect "n2's reason" "$(reason_of n2)" "power; gpuqual REHEARSAL: no-report: it went down*"
  expect "n3's reason" "$(reason_of n3)" "gpuqual REHEARSAL: no-report: *the run never ended*"
}

test_an_interrupt_cancels_the_jobs() {
  start_fleet interrupted --nodes n1 --drain -- --filter Bandwidth.Triad --duration 10m
  await "n1 to begin" has_a_result n1
  kill -INT "$fleet_pid"
  finish_fleet 3
  expect "the result" "$(statuses)" "n1:no-report/interrupted"
  expect "the queue and what is drained" "$(queue)$(drained_nodes)" ""
}

test_mistakes_are_named() {
  fleet 2 local/results --nodes n1 --drain -- --level health
  expect "the error" "$(printed)" "*local/results is not shared with it*"
  fleet 2 refused --partition gpu --sbatch=--reservation=none
  expect "the error" "$(printed)" "*Slurm took no job*reservation*"
  fleet 2 refused --partition cpu
  expect "the error" "$(printed)" "*partition 'cpu' does not exist*"
  fleet 2 refused --nodes 'n[4-5]'
  expect "the error" "$(printed)" "*Slurm has no node n5 *"
  expect "what is drained" "$(drained_nodes)" ""
}

has_logged() { grep -qs "$3" "$cluster/$1/$2.log"; }

# slurmd runs the health check when it starts, which spares the wait for the interval.
test_the_health_check_drains_the_faulty_node() {
  inject n2 missing-gpu:gpu=1
  inject n3 ecc-uncorrectable
  scontrol update NodeName=n3 State=DRAIN Reason="bad DIMM"
  enable_hook health-check
  for node in n1 n2 n3; do
    stop_slurmd "$node"
    start_slurmd "$node"
  done
  for node in n1 n2 n3; do await "the health check of $node" has_logged "$node" health-check ^exit; done
  disable_hook health-check
  expect "n1's health check" "$(<"$cluster/n1/health-check.log")" "exit 0"
  expect "what is drained" "$(drained_nodes)" "n2 n3"
  expect "n2's reason" "$(reason_of n2)" "gpuqual: REHEARSAL missing-gpu at 0000:23:00.0"
  expect "n3's reason" "$(reason_of n3)" "bad DIMM"
}

# The virtual driver probes GPUs in reverse, so Slurm's GPU 1 is gpuqual's GPU 0.
test_the_prolog_drains_the_faulty_node() {
  inject n2 slow-hbm:gpu=0
  enable_hook prolog
  local job=(sbatch --parsable --nodelist=n2 --gres=gpu:1 --output=/dev/null) first second
  first=$("${job[@]}" --wrap "touch $cluster/first-ran; sleep 600")
  await "the job on the good GPU" test -e "$cluster/first-ran"
  second=$("${job[@]}" --wrap "touch $cluster/second-ran")
  await "the prolog to drain n2" is_in_state n2 draining
  disable_hook prolog
  expect "n2's reason" "$(reason_of n2)" "Prolog error"
  expect "the prolog's log" "$(<"$cluster/n2/prolog.log")" "exit 0*slow-memory at 0000:03:00.0*exit 1"
  expect "what is drained" "$(drained_nodes)" n2
  [[ ! -e $cluster/second-ran ]] || fail "a job ran on the faulty GPU"
  scancel "$first" "$second"
}

test_the_prolog_is_named_when_it_stops_a_fleets_job() {
  inject n3 ecc-uncorrectable
  echo "prolog_options = --level health" >>"$cluster/n3/hooks.conf"
  enable_hook prolog
  fleet 1 stopped --nodes n3 -- --level health
  disable_hook prolog
  expect "the output" "$(printed)" "*n3: *it is drain* (Prolog error)*"
}

tests=$(compgen -A function test_ | grep -e "${1-}") || fail "no test matches $1"
start_cluster
for test in $tests; do
  began=$SECONDS
  "$test"
  mend
  echo "ok $test ($((SECONDS - began)) s)"
done
