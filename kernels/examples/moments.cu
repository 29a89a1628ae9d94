// Each thread sums the first 176 powers of its samples. IN_REGISTERS of those sums stay in registers to the end, and
// the others are added to in global memory for every sample.
constexpr int kPowers = 176;

__global__ void moments(float* sums, const float* samples, int n, int each) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float* own = sums + (i / 32) * (kPowers * 32) + i % 32;  // a warp's sums lie together, so each access is coalesced
  float kept[IN_REGISTERS] = {};
  for (int p = IN_REGISTERS; p < kPowers; ++p) own[32 * p] = 0;
#pragma unroll 1
  for (int k = 0; k < each; ++k) {
    const float x = samples[static_cast<size_t>(k) * n + i];
    float power = 1;
#pragma unroll
    for (int p = 0; p < IN_REGISTERS; ++p) {
      power = __fmul_rn(power, x);
      kept[p] += power;
    }
#pragma unroll 8
    for (int p = IN_REGISTERS; p < kPowers; ++p) {
      power = __fmul_rn(power, x);
      own[32 * p] += power;
    }
  }
#pragma unroll
  for (int p = 0; p < IN_REGISTERS; ++p) own[32 * p] = kept[p];
}
