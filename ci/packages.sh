# shellcheck shell=bash
# The packages that gpuqual needs, and how to install them. The plain lists have Debian's names.
# shellcheck disable=SC2034  # the lists are for the scripts that source this file

BUILD_PACKAGES=(g++ cmake ninja-build pkgconf libgtest-dev libgmock-dev libcli11-dev
  nlohmann-json3-dev libtomlplusplus-dev libfmt-dev libre2-dev zlib1g-dev libsqlite3-dev libdrm-dev)
DNF_PACKAGES=(gcc-c++ cmake ninja-build pkgconf-pkg-config gtest-devel gmock-devel cli11-devel
  json-devel tomlplusplus-devel fmt-devel re2-devel zlib-devel libdrm-devel sqlite-devel)
ZYPPER_PACKAGES=(gcc-c++ cmake ninja pkg-config gtest gmock cli11-devel nlohmann_json-devel
  tomlplusplus-devel fmt-devel re2-devel zlib-devel libdrm-devel sqlite3-devel)
ROCM_PACKAGES=(hipcc libamdhip64-dev libhsa-runtime-dev librocm-smi-dev libamd-comgr-dev
  rocminfo rocm-smi)
TEST_PACKAGES=(kmod libxml2-utils python3)
LINT_PACKAGES=(git clang-15 clang-format-15 shellcheck)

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
    echo "These packages could not be installed: ${missing[*]}" >&2
    return 1
  }
}

# The compiler and the libraries of the host code. It installs all of them or none.
install_build_packages() {
  if command -v apt-get >/dev/null; then
    install_packages "${BUILD_PACKAGES[@]}"
  elif command -v dnf >/dev/null; then
    as_root dnf install --assumeyes --quiet "${DNF_PACKAGES[@]}"
  elif command -v zypper >/dev/null; then
    as_root zypper --non-interactive --quiet install --no-recommends "${ZYPPER_PACKAGES[@]}"
  else
    install_packages "${BUILD_PACKAGES[@]}"
  fi
}

# Sets ROCM_PATH. The distribution's ROCm is installed only on a machine that has no other.
provide_rocm() {
  ROCM_PATH=$(cmake/find-rocm)
  if [[ ${ROCM_PATH:-/usr} == /usr ]] && command -v apt-get >/dev/null; then
    install_packages "${ROCM_PACKAGES[@]}" || true
    ROCM_PATH=$(cmake/find-rocm)
  fi
  if [[ -z $ROCM_PATH ]]; then
    echo "No ROCm was found. Load its module, put its hipconfig on the PATH, or set ROCM_PATH." \
      "AMD's package is rocm-hip-sdk, and its pip and tarball releases need no root." >&2
    return 1
  fi
  export ROCM_PATH
  echo "Using the ROCm in $ROCM_PATH."
}

# install_for_build [NAME...]: ROCm, what the build needs, and these.
install_for_build() {
  provide_rocm
  install_build_packages
  install_packages "$@"
}

# not_tested WHAT WHY: for a part of CI whose packages cannot be had, which must not look like a pass.
not_tested() {
  local rule
  rule=$(printf '!%.0s' {1..78})
  printf '%s\n' "$rule" "!! NOT TESTED: $1" "!! $2" "$rule" >&2
}
