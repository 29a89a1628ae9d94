#!/usr/bin/env bash
# Runs the formatters and linters. Run scripts/test.sh first.
#
#   scripts/lint.sh          everything
#   scripts/lint.sh BASE     clang-tidy only on what has changed since that commit, or includes something that has
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

# This clang-tidy skips the system's headers, and so takes a fifth of the time of Debian 12's
# default one.
ensure clang-format:clang-format clang-tidy-22:clang-tidy-22 shellcheck:shellcheck
ensure_toolkit
tools=build/python-tools
python_tools ruff==0.14.0 mypy==1.18.2

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

# The yardstick's kernels keep their own layout.
files '*.h' '*.cpp' '*.cu' ':(glob,exclude)kernels/*.cu' | xargs clang-format --dry-run --Werror
{ files '*.sh' && echo .ci/run; } | xargs shellcheck --external-sources
files '*.py' | xargs $tools/bin/ruff check --quiet --line-length 120
files '*.py' ':!tests' | MYPYPATH=tests/browser xargs $tools/bin/mypy --strict --no-error-summary
scripts/check_layers.sh

tidy() {
  xargs --no-run-if-empty -d '\n' -P "$(nproc)" -n 1 clang-tidy-22 --config-file .clang-tidy \
    --quiet -p "$1" 2>&1 |
    sed '/^[0-9]* warnings\{0,1\} generated/d'
}

if [ $# -eq 0 ] || ! changed=$(git diff --name-only "$1") || grep -q clang-tidy <<<"$changed"; then
  # Most of clang-tidy's time goes to the libraries' headers, so it reads each target's files as
  # one. A private name that two files of a target share is then a redefinition.
  cmake -S . -B build/lint --log-level=WARNING -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null
  sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' build/lint/compile_commands.json | tac | tidy \
    build/lint
else
  # The build records which headers each object was made from.
  ninja -C build -t deps | awk -v root="$PWD/" -v changed="$changed" '
    BEGIN { split(changed, names, "\n"); for (i in names) is_changed[root names[i]] = 1 }
    /^[^ ]/ { source = "" }
    /^ / { sub(/^ +/, ""); if (source == "") source = $0; if ($0 in is_changed) print source \
      }' | sort -u | tidy build
fi
echo "The linters found nothing."
