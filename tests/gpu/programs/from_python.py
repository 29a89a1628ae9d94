"""Launches a kernel with the library that the argument names. Exits 77 if that is missing.

For CuPy, a second argument is the number of launches.
"""

import importlib.util
import sys


def with_cupy():
    import cupy

    scale = cupy.RawKernel(
        """extern "C" __global__ void scale(float* out, const float* in, int n) {
          const int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < n) out[i] = 2 * in[i];
        }""",
        "scale",
    )
    values = cupy.arange(1 << 20, dtype=cupy.float32)
    out = cupy.zeros_like(values)
    for _ in range(int(sys.argv[2]) if len(sys.argv) > 2 else 1):
        scale((1 << 14,), (64,), (out, values, cupy.int32(values.size)))
    print(float(out[5]))


def with_numba():
    import numpy as np

    np.row_stack = np.vstack  # some releases of numba-cuda need a name that NumPy has dropped
    from numba import cuda

    @cuda.jit
    def heat(u, v):
        j, i = cuda.grid(2)
        if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1:
            around = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]
            v[i, j] = u[i, j] + np.float32(0.1) * (around - np.float32(4) * u[i, j])

    u = cuda.to_device(np.random.default_rng(1).random((1000, 1000), dtype="f4"))
    v = cuda.to_device(np.zeros((1000, 1000), "f4"))
    heat[(125, 125), (8, 8)](u, v)
    print(v.copy_to_host()[5, 5])


def with_torch():
    import torch

    values = torch.arange(1 << 20, dtype=torch.float32).cuda()
    print(float((values * values)[5]))


if importlib.util.find_spec(sys.argv[1]) is None:
    sys.exit(77)
{"cupy": with_cupy, "numba": with_numba, "torch": with_torch}[sys.argv[1]]()
