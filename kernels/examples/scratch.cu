// Each thread keeps a histogram of its own samples in shared memory. It needs 64 bytes there, and does the same work
// however much more the launch gives it. It asks for IN_FLIGHT samples at once, which must divide `each`.
constexpr int kBins = 16;

__global__ void scratch(int* __restrict__ fullest, const volatile float* samples, int n, int each) {
  extern __shared__ int counts[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int* own = counts + threadIdx.x;  // bins a block's width apart, so that a warp meets no bank conflict
  for (int bin = 0; bin < kBins; ++bin) own[bin * blockDim.x] = 0;
#pragma unroll 1
  for (int first = 0; first < each; first += IN_FLIGHT) {
    float loaded[IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; ++k) loaded[k] = samples[static_cast<size_t>(first + k) * n + i];
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; ++k) ++own[(static_cast<int>(loaded[k] * kBins) & (kBins - 1)) * blockDim.x];
  }
  int most = 0;
  for (int bin = 0; bin < kBins; ++bin) most = max(most, own[bin * blockDim.x]);
  fullest[i] = most;
}
