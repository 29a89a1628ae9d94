#!/usr/bin/env bash
# Puts the parts of CUDA 13.0 that launchtune needs into .toolkit/cuda, from NVIDIA's own wheels.
# They are under NVIDIA's licence, and need no root and no GPU.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

driver=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null | head -n 1) || true
if [[ $driver =~ ^([0-9]+)[.] ]] && [ "${BASH_REMATCH[1]}" -lt 580 ]; then
  echo "There is no CUDA toolkit. NVIDIA's wheels have nvcc only for CUDA 13, which needs driver" \
    "580, and yours is $driver. Update the driver, or install CUDA 12.4 or later and run this" \
    "again." >&2
  exit 3
fi

echo "There is no CUDA toolkit, so one is downloaded into $PWD/.toolkit (about 200 MB)." >&2
rm -rf .toolkit/wheels
python_tools --no-deps --only-binary=:all: --target .toolkit/wheels \
  nvidia-cuda-nvcc==13.0.88 nvidia-cuda-crt==13.0.88 nvidia-nvvm==13.0.88 \
    nvidia-cuda-nvrtc==13.0.88 \
  nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85 nvidia-cuda-cupti==13.0.85 \
    nvidia-cuda-culibos==13.0.85

# nvcc and CMake look for names that a wheel, which cannot hold links, leaves out.
root=.toolkit/wheels/nvidia/cu13
ln -s lib $root/lib64
for library in "$root"/lib/lib*.so.13; do ln -s "$(basename "$library")" "${library%.13}"; done
# Last, so that a download that is cut short leaves no toolkit behind.
ln -sfn wheels/nvidia/cu13 .toolkit/cuda
