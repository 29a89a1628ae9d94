#!/usr/bin/env bash
# Fuzzes launchtune's own parsers with libFuzzer, under ASan and UBSan, in build-fuzz/.
#
#   scripts/fuzz.sh [SECONDS [TARGET...]]    each target for so long; by default, all for 300 s
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

ensure_test_tools
ensure clang++-22:clang-22
[ -e "$(clang++-22 --print-resource-dir)/include/fuzzer" ] || ensure libfuzzer:libclang-rt-22-dev
cmake --preset fuzz --log-level=WARNING
cmake --build build-fuzz --target fuzzer --parallel "$(nproc)"

seconds=${1:-300}
targets=${*:2}
[ -n "$targets" ] || targets=$(build-fuzz/bin/fuzzer)

fuzz() {
  local folder=build-fuzz/fuzz/$1
  mkdir -p "$folder/corpus"
  # The sanitizers make the slowest refusal some twenty times slower.
  if LAUNCHTUNE_FUZZ=$1 build-fuzz/bin/fuzzer -max_total_time="$2" -timeout=30 -rss_limit_mb=2048 \
    -max_len=40000 -artifact_prefix="$folder/" "$folder/corpus" >"$folder/log" 2>&1; then
    echo "$1: $(grep '^Done' "$folder/log")"
  else
    echo "$1: FAILED. See $folder/log, and keep the input in tests/fuzz/corpus/$1/."
    return 1
  fi
}
export -f fuzz
# shellcheck disable=SC2016
xargs -P "${JOBS:-$(nproc)}" -n 1 bash -c 'fuzz "$1" "$0"' "$seconds" <<<"$targets"
