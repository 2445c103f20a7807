# shellcheck shell=bash
# The packages that gpuqual needs, by their Debian and Ubuntu names, and how to install them.
# shellcheck disable=SC2034  # the lists are for the scripts that source this file

BUILD_PACKAGES=(g++ cmake ninja-build pkgconf libgtest-dev libgmock-dev libcli11-dev
  nlohmann-json3-dev libtomlplusplus-dev libfmt-dev libre2-dev zlib1g-dev libsqlite3-dev libdrm-dev)
ROCM_PACKAGES=(hipcc libamdhip64-dev libhsa-runtime-dev librocm-smi-dev libamd-comgr-dev
  rocminfo rocm-smi)
TEST_PACKAGES=(kmod libxml2-utils python3)
LINT_PACKAGES=(git clang-15 clang-format-15 clang-tidy-15 shellcheck)

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "This needs root, and there is no sudo. Have this run, then try again: $*" >&2
    return 1
  fi
}

# install_packages NAME...: installs those that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. Make sure of the equivalents of:"
    printf '  %s\n' "$@"
    return 0
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  # One unreachable repository must not stop an installation that does not need it.
  as_root apt-get update -qq || echo "Some package lists could not be updated." >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null || {
    echo "The packages could not be installed. gpuqual needs Debian 12, Ubuntu 24.04 or later." >&2
    return 1
  }
}

# install_for_build [NAME...]: also the distribution's ROCm, unless the machine has one of its own.
install_for_build() {
  local versioned=(/opt/rocm-*/lib)
  if [[ -z ${ROCM_PATH-} && ! -e /opt/rocm/lib && -e ${versioned[-1]} ]]; then
    export ROCM_PATH=${versioned[-1]%/lib}
  fi
  if [[ ${ROCM_PATH:-/usr} != /usr || -e /opt/rocm/lib ]]; then
    echo "Using the ROCm in ${ROCM_PATH:-/opt/rocm}."
    install_packages "${BUILD_PACKAGES[@]}" "$@"
  else
    install_packages "${BUILD_PACKAGES[@]}" "${ROCM_PACKAGES[@]}" "$@"
  fi
}
