// Each thread iterates the logistic map on a value of its own: the same work for every thread, and none shared.
__global__ void logistic(float* __restrict__ out, const float* __restrict__ in, int n, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float x = in[i];
#pragma unroll 16
  for (int step = 0; step < steps; ++step) x = 3.2f * fmaf(-x, x, x);
  out[i] = x;
}
