#!/usr/bin/env bash
# Fails if a folder of autotuner/ includes one that it may not use. docs/architecture.md explains
# the layers.
set -euo pipefail
cd "$(dirname "$0")/../autotuner"

# A folder may include itself, the folders above it, and these. A name covers its subfolders.
declare -A may_use=(
  [base]=""
  [results]="base results/json"
  [results/json]="base"
  [results/analysis]="base"
  [results/report]="base results"
  [gpu/protocol]="base"
  [gpu/registration]="base gpu/protocol"
  [gpu/worker]="base gpu"
  [plan/spec]="base results"
  [plan/space]="base results gpu/protocol plan/spec"
  [plan/compile]="base results plan/spec"
  [plan]="base results gpu/protocol plan"
  [measure]="base results gpu/protocol plan measure"
  [tune/search]=""
  [tune]="base results gpu/protocol plan measure tune"
  [project/init]="base results plan"
  [project/export]="base results plan"
  [project/capture/injected]="base gpu/protocol"
  [project/capture/host]="base results plan measure tune project/init project/capture"
  [project/program]="base results plan project/init project/capture"
  [app]="base results gpu/protocol plan measure tune project"
  [cli]="base results gpu/protocol plan measure tune project app"
)

status=0
while IFS=: read -r file line text; do
  folder=${file%/*}
  while [[ ! -v may_use[$folder] && $folder == */* ]]; do folder=${folder%/*}; done
  header=${text#*\"}
  header=${header%\"*}
  allowed=false
  if [[ $folder/ == "${header%/*}"/* ]]; then allowed=true; fi
  for each in ${may_use[$folder]:-}; do
    if [[ $header == "$each"/* ]]; then allowed=true; fi
  done
  if ! $allowed; then
    echo "autotuner/$file:$line: $folder/ may not include $header" >&2
    status=1
  fi
done < <(grep -rn '^#include "' -- *)

# Two types of one name would link without a word, and share their inline code. The public headers
# have their own namespace.
while read -r name; do
  echo "autotuner/ has two headers that define a type $name" >&2
  status=1
done < <(grep -rhoP --include='*.h' --exclude-dir=include \
  '^(struct|class|enum class) \K\w+(?= [{:])' . | sort | uniq -d)
exit $status
