#!/usr/bin/env bash
# What ci/quickstart and cmake/find-rocm choose, with stand-ins for the programs that they call.
# Usage: quickstart_test.sh CASE GPUQUAL_VNODE
set -euo pipefail
source_root=$(realpath "$(dirname "$0")/../..")
# shellcheck source=ci/fail.sh
source "$source_root/ci/fail.sh"

vnode=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir -p bin checkout/{ci,cmake,core/profiles,build/bin} rocm/lib
cp "$source_root"/ci/{quickstart,packages.sh,fail.sh,environment.yml} checkout/ci
cp "$source_root/cmake/find-rocm" checkout/cmake
cp "$source_root/core/profiles/skus.toml" checkout/core/profiles
for tool in bash cat cmp cp date dirname env grep head mkdir mktemp nproc realpath rm sort uname; do
  ln -s "$(type -P "$tool")" bin
done

# stand_in PATH [BODY]: a program that notes its call.
stand_in() {
  mkdir -p "$(dirname "$1")"
  printf '#!%s\necho "%s $*" >>%q\n%s\n' "$BASH" "${1##*/}" "$scratch/calls" "${2-}" >"$1"
  chmod +x "$1"
}
stand_in bin/sudo 'exec "$@"'
stand_in checkout/build/bin/gpuqual
# The host suffices once the file `installed` exists.
stand_in bin/cmake "[[ \$* != *host-probe* || -e $scratch/installed ]]"

quickstart() {
  env -i PATH="$scratch/bin" ROCM_PATH="$scratch/rocm" checkout/ci/quickstart --virtual mi210 >output 2>&1
}
# quickstart_on NODE ARGUMENT...: on a virtual node that stands for the user's machine.
quickstart_on() {
  touch installed
  : >calls
  # shellcheck disable=SC2086  # a node is several words
  "$vnode" $1 -- env PATH="$scratch/bin" ROCM_PATH="$scratch/rocm" checkout/ci/quickstart "${@:2}" >output
}
find_rocm() { env -i PATH="$scratch/bin" "$@" checkout/cmake/find-rocm; }
has() { grep -qE -- "$2" "$1" || fail "$1 lacks '$2':"$'\n'"$(<"$1")"; }
lacks() { ! grep -qE -- "$2" "$1" || fail "$1 has '$2':"$'\n'"$(<"$1")"; }

UsesDnf() {
  stand_in bin/dnf ": >$scratch/installed"
  quickstart
  has calls '^dnf install .* gcc-c\+\+ .* json-devel '
  lacks calls 'hipcc|rocm-smi'
  has calls '^gpuqual run --virtual mi210'
}

UsesZypper() {
  stand_in bin/zypper ": >$scratch/installed"
  quickstart
  has calls '^zypper --non-interactive .* nlohmann_json-devel '
  has calls '^gpuqual run'
}

InstallsNothingWhereTheHostSuffices() {
  touch installed
  stand_in bin/dnf
  stand_in bin/micromamba
  quickstart
  lacks calls '^(sudo|dnf|micromamba)'
}

TurnsToCondaOnceWhenPackagesCannotBeInstalled() {
  stand_in bin/dnf 'exit 1'
  stand_in bin/conda "mkdir $scratch/checkout/build-environment"
  quickstart
  quickstart
  [[ $(grep -c '^conda env create .* ci/environment.yml' calls) == 1 ]] || fail "$(<calls)"
  has checkout/build/toolchain.txt 'build-environment/bin/.*g\+\+'
}

SaysHowToGetConda() {
  stand_in bin/dnf 'exit 1'
  if quickstart; then fail "it went on with no compiler"; fi
  has output 'needs no root: put micromamba'
  lacks calls '^gpuqual'
}

LeavesOutAVirtualNodeThatDoesNotBuild() {
  stand_in bin/cmake "[[ \$* != *EMULATOR=OFF* ]] || : >$scratch/off; [[ \$1 != --build || -e $scratch/off ]]"
  quickstart
  has output 'The virtual node is left out'
  has calls '^gpuqual run'
}

StopsWhenTheProductDoesNotBuild() {
  # shellcheck disable=SC2016  # expanded by the stand-in
  stand_in bin/cmake '[[ $1 != --build ]]'
  if quickstart; then fail "it ran an old program"; fi
  lacks calls '^gpuqual'
}

RehearsesOnlyWhereThereIsNothingToQualify() {
  local node
  for node in 'mi210 --inject radeon' 'mi210 --inject radeon --inject missing-gpu'; do
    quickstart_on "$node"
    has output 'not supported yet'
    has calls '^gpuqual run .*--virtual'
  done
  quickstart_on '2xmi210 --inject radeon:gpu=0 --inject missing-gpu:gpu=1'
  lacks calls --virtual
  quickstart_on 'mi210 --inject radeon' --expect 2xmi210
  lacks calls --virtual
}

LeavesTheUsersCommandAndTheReportAlone() {
  quickstart_on 'mi210 --inject radeon' --json -- ./test --out file
  has calls '^gpuqual run --json --out [^ ]+ --virtual 2xmi210 -- ./test --out file$'
  lacks output .
  quickstart_on mi210 --resume earlier
  has calls '^gpuqual run --resume earlier$'
}

FindsRocmWhereTheUserHasIt() {
  mkdir -p {pip,tarball,module}/lib
  stand_in compiler/lib/llvm/bin/amdclang++
  ln -s ../compiler/lib/llvm/bin/amdclang++ bin
  stand_in bin/hipconfig 'printf /usr'
  [[ $(find_rocm) == "$(realpath compiler)" ]] || fail "amdclang++: $(find_rocm)"
  stand_in bin/hipconfig "printf $scratch/tarball"
  [[ $(find_rocm) == "$scratch/tarball" ]] || fail "hipconfig: $(find_rocm)"
  stand_in bin/rocm-sdk "echo $scratch/pip"
  [[ $(find_rocm) == "$scratch/pip" ]] || fail "rocm-sdk: $(find_rocm)"
  [[ $(find_rocm ROCM_PATH="$scratch/module") == "$scratch/module" ]] || fail "ROCM_PATH"
}

"$1"
