# shellcheck shell=bash
# Sourced by the other scripts. It moves to the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 3

# For a new build/. One that is there keeps its own generator.
export CMAKE_GENERATOR=Ninja

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

have() { command -v "$1" >/dev/null; }

have_header() { have c++ && echo "#if !__has_include(<$1>)
#error
#endif" | c++ -x c++ -E - >/dev/null 2>&1; }

# Takes NEED:PACKAGE pairs, where NEED is a command or, with a dot in it, a header. Installs only
# what is missing, so that a machine which has everything needs neither a network nor root.
ensure() {
  local pair need missing=()
  for pair in "$@"; do
    need=${pair%%:*}
    if [[ $need == *.* ]]; then have_header "$need"; else have "$need"; fi ||
      missing+=("${pair#*:}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! have apt-get; then
    echo "Install your system's equivalents of these Debian packages, then run this again:" \
      "${missing[*]}" >&2
    exit 3
  fi
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    "${missing[@]}" >/dev/null
}

ensure_build_tools() {
  ensure c++:g++ cmake:cmake ninja:ninja-build fmt/core.h:libfmt-dev CLI/CLI.hpp:libcli11-dev \
    yaml-cpp/yaml.h:libyaml-cpp-dev nlohmann/json.hpp:nlohmann-json3-dev openssl/evp.h:libssl-dev \
    benchmark/benchmark.h:libbenchmark-dev simdjson.h:libsimdjson-dev \
    eigen3/Eigen/src/Core/Matrix.h:libeigen3-dev
  ensure_toolkit
}

# Where the machine has no CUDA toolkit, one goes into the checkout. CMake remembers it, and so does
# launchtune.
ensure_toolkit() {
  if have nvcc || [ -x /usr/local/cuda/bin/nvcc ] || [ -n "${CUDAToolkit_ROOT:-}" ]; then return; fi
  [ -x .toolkit/cuda/bin/nvcc ] || scripts/get_toolkit.sh
  export CUDAToolkit_ROOT=$PWD/.toolkit/cuda PATH=$PWD/.toolkit/cuda/bin:$PATH
}

# python_tools PACKAGE==VERSION...: into build/python-tools, unless they are there.
python_tools() {
  local tools=build/python-tools
  if [ ! -x $tools/bin/pip ]; then
    ensure python3:python3
    python3 -c 'import ensurepip' 2>/dev/null || ensure python3-venv:python3-venv
    python3 -m venv $tools
  fi
  $tools/bin/pip install --quiet --disable-pip-version-check "$@"
}

ensure_test_tools() {
  ensure_build_tools
  ensure gtest/gtest.h:libgtest-dev gmock/gmock.h:libgmock-dev zlib.h:zlib1g-dev
}

# Ubuntu has Chromium only as a snap, so elsewhere than on Debian the report's test uses what it
# finds, or skips.
ensure_browser() {
  grep -qsx ID=debian /etc/os-release || return 0
  ensure chromium:chromium python3:python3 ||
    echo "Chromium could not be installed, so the HTML report goes untested." >&2
}

# Only where they can be of use: the cluster's test needs root. Their services start no cluster
# without a configuration.
ensure_nightly_tools() {
  if [ "$(id -u)" -ne 0 ] || ! have apt-get; then return 0; fi
  ensure sbatch:slurm-wlm munge:munge ip:iproute2 ||
    echo "Slurm could not be installed, so submit goes untested." >&2
  [ -f /usr/share/benchmark/compare.py ] ||
    ensure compare-tool:libbenchmark-tools compare-tool:python3-scipy ||
    echo "Google Benchmark's compare.py could not be installed." >&2
}
