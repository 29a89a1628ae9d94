#include "../common.cuh"

__device__ float force(float stretch);

static __global__ void pull(float* out, const float* in, int n) {
  if (thread_number() < n) out[thread_number()] = force(in[thread_number()]);
}

int main() {
  const int n = 1 << 20;
  float* out = ramp(n);
  pull<<<n / 64, 64>>>(out, ramp(n), n);
  show("out", out, n);
}
