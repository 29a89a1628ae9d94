// A block takes a tile, of which each thread takes four values.

#include "common.cuh"

#define TILE 128

__global__ void by_tiles(float* out, const float* in, int n) {
  for (int i = blockIdx.x * TILE + threadIdx.x, part = 0; part < 4; i += TILE / 4, ++part) {
    if (i < n) out[i] = in[i] + 1;
  }
}

int main() {
  const int n = 1 << 23;
  float* out = ramp(n);
  by_tiles<<<n / TILE, TILE / 4>>>(out, ramp(n), n);
  show("by tiles", out, n);
}
