#!/usr/bin/env bash
# Fails if a folder of autotuner/ includes one that it may not use. docs/development.md explains the layers.
set -euo pipefail
cd "$(dirname "$0")/../autotuner"

declare -A may_use=(
  [base]=""
  [stats]=""
  [search]=""
  [record]="base"
  [protocol]="base"
  [spec]="base"
  [registration]="base protocol"
  [device]="base protocol registration"
  [analysis]="base record stats"
  [report]="base record stats analysis"
  [space]="base record protocol spec"
  [compile]="base record spec"
  [sweep]="base record stats search protocol spec space compile analysis"
  [ship]="base record analysis report spec space compile"
  [scaffold]="base record spec space compile"
  [capture]="base protocol"
  [intake]="base spec space compile report sweep scaffold capture"
  [cli]="base record analysis protocol spec space compile report sweep ship scaffold intake"
)

status=0
while IFS=: read -r file line text; do
  folder=${file%%/*}
  used=${text#*\"}
  used=${used%%/*}
  if [[ " $folder ${may_use[$folder]:-} " != *" $used "* ]]; then
    echo "autotuner/$file:$line: $folder/ may not include $used/" >&2
    status=1
  fi
done < <(grep -rn '^#include "' -- *)

# Two types of one name would link without a word, and share their inline code. The public headers have their own namespace.
while read -r name; do
  echo "autotuner/ has two headers that define a type $name" >&2
  status=1
done < <(grep -rhoP --include='*.h' --exclude-dir=include '^(struct|class|enum class) \K\w+(?= [{:])' . | sort | uniq -d)
exit $status
