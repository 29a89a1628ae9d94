#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Those labelled gpu are skipped where there
# is none.
#
#   scripts/test.sh [CTEST OPTION]...              in build/
#   scripts/test.sh --sanitize [CTEST OPTION]...   the CPU tests under ASan and UBSan, in build-sanitize/
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

folder=build
options=(-DLAUNCHTUNE_TESTS=ON "-DLAUNCHTUNE_WERROR=${CI:-OFF}" \
  "-DCMAKE_UNITY_BUILD=${LAUNCHTUNE_UNITY:-OFF}"
  -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
if [ "${1:-}" = --sanitize ]; then
  shift
  folder=build-sanitize
  options+=(-DLAUNCHTUNE_SANITIZE=ON -DCMAKE_BUILD_TYPE=None)
  set -- --label-regex cpu "$@"
fi

ensure_test_tools
if [ $folder = build ] && [ -z "${LAUNCHTUNE_REQUIRE_GPU:-}" ]; then
  ensure git:git
  ensure_browser
  ensure_nightly_tools
  python_tools jsonschema==4.26.0 pyyaml==6.0.2 || echo \
    "jsonschema could not be installed, so the schema goes untested." >&2
fi
build "$folder" "${options[@]}"
ctest --test-dir "$folder" --output-on-failure --parallel "$(nproc)" "$@"
