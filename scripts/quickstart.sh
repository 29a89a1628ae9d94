#!/usr/bin/env bash
# Installs what is missing, builds build/bin/launchtune, runs a bundled sweep, and tunes a bundled
# program.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

ensure_build_tools
cmake --preset quickstart --log-level=WARNING
cmake --build --preset quickstart --parallel "$(nproc)"
launchtune=build/bin/launchtune

echo
if "$launchtune" doctor --require-gpu; then
  echo
  "$launchtune" run configs/quickstart.yaml
  printf '\nNow a whole program, examples/reactor:\n\n'
  nvcc=$(sed -n 's/^CUDAToolkit_NVCC_EXECUTABLE:[A-Z]*=//p' build/CMakeCache.txt)
  "$nvcc" -O2 -arch=native examples/reactor/reactor.cu -o build/reactor
  exec "$launchtune" tune --source examples/reactor -- build/reactor
fi

say() { printf '\n%s\n\n' "$*"; }
say "This machine has no usable GPU, so nothing can be timed here." \
  "This is the plan, compiled just now:"
"$launchtune" plan configs/quickstart.yaml --arch sm_90 --top 5 --quiet
say "=== RECORDED RUN: measured earlier on an H100, not on this machine" \
  "(results/h100-workloads) ==="
"$launchtune" report results/h100-workloads
say "=== End of the recorded run. With a GPU: $launchtune run configs/quickstart.yaml ==="
