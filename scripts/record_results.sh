#!/usr/bin/env bash
# Makes the runs in results/ afresh. It needs an H100 and a built build/bin/launchtune.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# Each run notes its commit and whether the checkout had changes, so results/ is written last.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# record CONFIG FOLDER. The page and the CSV are large, and `launchtune report` makes them again.
record() {
  local out=$scratch/$2
  build/bin/launchtune run "$1" --out "$out" --counters required --no-cache --quiet >/dev/null
  rm "$out/report.html" "$out/results.csv"
}

record configs/workloads.yaml h100-workloads
for config in configs/examples/*.yaml; do
  record "$config" "h100-examples/$(basename "$config" .yaml)"
done
cp -r "$scratch"/* results
