#!/usr/bin/env bash
# What CI cannot do: runs the GPU tests, which may not skip, and a bundled sweep under
# compute-sanitizer.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

LAUNCHTUNE_REQUIRE_GPU=1 scripts/test.sh --label-regex '^gpu$'

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Only the worker goes under the sanitizer, which can crash while it follows dozens of compilers.
# launchtune starts whatever has the worker's name beside it.
cp build/bin/launchtune build/bin/launchtune-nvrtc "$scratch"
cat >"$scratch/launchtune-worker" <<'END'
#!/bin/sh
exec compute-sanitizer --log-file "$SANITIZER_LOG" "$REAL_WORKER" "$@"
END
chmod +x "$scratch/launchtune-worker"
# The sanitizer and the profiler cannot both attach.
SANITIZER_LOG=$scratch/log REAL_WORKER=$PWD/build/bin/launchtune-worker \
  "$scratch/launchtune" run configs/smoke.yaml --counters off --out "$scratch/run" --top 1 --quiet
cat "$scratch/log"
grep -q 'ERROR SUMMARY: 0 errors' "$scratch/log"
SANITIZER_LOG=$scratch/bench-log.%p REAL_WORKER=$PWD/build/bin/launchtune-worker \
  "$scratch/launchtune" bench "$scratch/run" --workers 3 --benchmark_min_time=0 --out \
    "$scratch/bench" --quiet >/dev/null
if grep -L 'ERROR SUMMARY: 0 errors' "$scratch"/bench-log.* | grep .; then exit 1; fi
if grep -E ',(crashed|timed_out|wrong_result),' "$scratch/run/results.csv"; then exit 1; fi
