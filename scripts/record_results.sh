#!/usr/bin/env bash
# Makes the runs in results/ afresh. It needs an H100 and a built build/bin/launchtune.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# record CONFIG FOLDER. The page and the CSV are large, and `launchtune report` makes them again.
record() {
  build/bin/launchtune run "$1" --out "$2" --force --counters required --no-cache --quiet >/dev/null
  rm "$2/report.html" "$2/results.csv"
}

record configs/workloads.yaml results/h100-workloads
for config in configs/examples/*.yaml; do
  record "$config" "results/h100-examples/$(basename "$config" .yaml)"
done
