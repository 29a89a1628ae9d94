#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Those labelled gpu are skipped where there
# is no GPU. Further arguments go to CTest.
#
#   scripts/test.sh                  every test, in build/
#   scripts/test.sh --folder NAME    the CPU tests of autotuner/NAME, in build-dev/
#   scripts/test.sh --sanitize       the CPU tests under ASan and UBSan, in build-sanitize/
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

preset="test"
options=()
target=all
case ${1:-} in
  --sanitize)
    preset=sanitize
    shift
    ;;
  --folder)
    if [ -z "${2:-}" ] || [ ! -d "tests/cpu/$2" ]; then
      echo "--folder takes one of: $(cd tests/cpu && echo *)" >&2
      exit 2
    fi
    preset=dev
    target=cpu_$2_tests
    set -- --label-regex "^cpu-$2\$" "${@:3}"
    ;;
  *) options=("-DLAUNCHTUNE_WERROR=${CI:-OFF}") ;;
esac

ensure_test_tools
if [ "$preset" = test ] && [ -z "${LAUNCHTUNE_REQUIRE_GPU:-}" ]; then
  ensure git:git
  ensure_browser
  ensure_nightly_tools
  python_tools jsonschema==4.26.0 pyyaml==6.0.2 ||
    echo "jsonschema could not be installed, so the schema goes untested." >&2
fi
cmake --preset "$preset" --log-level=WARNING "${options[@]}"
cmake --build --preset "$preset" --target "$target" --parallel "$(nproc)"
ctest --preset "$preset" --parallel "$(nproc)" "$@"
