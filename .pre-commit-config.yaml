# The linters that CI runs, at the same versions. `pre-commit install` sets up both hooks.
default_install_hook_types: [pre-commit, pre-push]
repos:
  - repo: local
    hooks:
      - id: quick-linters
        name: clang-format, ruff, mypy, shellcheck and the layer check
        entry: scripts/lint.sh --quick
        language: script
        pass_filenames: false
        stages: [pre-commit]
      - id: all-linters
        name: the same, and clang-tidy
        entry: scripts/lint.sh
        language: script
        pass_filenames: false
        stages: [pre-push]
