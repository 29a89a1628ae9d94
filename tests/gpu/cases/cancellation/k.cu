// One block sums one row. Right for every multiple of 32.
__global__ void k(float* out, const float* in, int cols) {
  __shared__ float part[32];
  float s = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) s += in[(size_t)blockIdx.x * cols + c];
  for (int d = 16; d > 0; d /= 2) s += __shfl_down_sync(~0u, s, d);
  if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = s;
  __syncthreads();
  if (threadIdx.x == 0) {
    s = 0;
    for (int w = 0; w < blockDim.x / 32; ++w) s += part[w];
    out[blockIdx.x] = s;
  }
}
