# shellcheck shell=bash
# How a test script ends early.

fail() {
  echo "FAILED: $*" >&2
  exit 1
}
