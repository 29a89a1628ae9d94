#!/usr/bin/env bash
# What CI cannot do: runs the GPU tests, which may not skip, and a bundled sweep under compute-sanitizer.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

LAUNCHTUNE_REQUIRE_GPU=1 scripts/test.sh --label-regex gpu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# The sanitizer and the profiler cannot both attach. Its findings in the worker do not reach the exit status.
compute-sanitizer --target-processes all --log-file "$scratch/log" \
  build/bin/launchtune run configs/quickstart.yaml --counters off --out "$scratch/run" --top 1 --quiet
cat "$scratch/log"
grep -q 'ERROR SUMMARY: 0 errors' "$scratch/log"
