#!/usr/bin/env bash
# Runs the formatters and linters.
#
#   scripts/lint.sh            everything
#   scripts/lint.sh --quick    all but clang-tidy, in seconds
#   scripts/lint.sh FOLDER     clang-tidy only on the targets under it, such as autotuner/tune
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

ensure clang-format:clang-format shellcheck:shellcheck
tools=build/python-tools/bin
python_tools ruff==0.14.0 mypy==1.18.2

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

files '*.h' '*.cpp' '*.cu' | xargs clang-format --dry-run --Werror
{ files '*.sh' && echo .ci/run; } | xargs shellcheck --external-sources
files '*.py' | xargs $tools/ruff format --quiet --diff
files '*.py' | xargs $tools/ruff check --quiet
files '*.py' ':!tests' | MYPYPATH=tests/browser xargs $tools/mypy --strict --no-error-summary
scripts/check_layers.sh

if [ "${1:-}" != --quick ]; then
  # This clang-tidy skips the system's headers, and so takes a fifth of the time of Debian 12's
  # default one. It reads each target's files as one, as the build does.
  ensure clang-tidy-22:clang-tidy-22
  ensure_test_tools
  cmake --preset lint --log-level=WARNING >/dev/null
  sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' build/lint/compile_commands.json |
    grep -F "/${1:-}" | tac |
    xargs -d '\n' -P "$(nproc)" -n 1 clang-tidy-22 --config-file .clang-tidy --quiet \
      -p build/lint 2>&1 | sed '/^[0-9]* warnings\{0,1\} generated/d'
fi
echo "The linters found nothing."
