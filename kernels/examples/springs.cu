// Each thread steps its own ring of masses on springs, and all of a ring's state wants to stay in registers.
constexpr int kMasses = 20;

__global__ void springs(float* __restrict__ energy, const float* __restrict__ kick, int n, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float place[kMasses];
  float speed[kMasses];
#pragma unroll
  for (int m = 0; m < kMasses; ++m) {
    place[m] = 0;
    speed[m] = kick[i] * (m % 3 + 1);
  }
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int m = 0; m < kMasses; ++m) {
      const float pull = fmaf(-2.f, place[m], place[(m + 1) % kMasses] + place[(m + kMasses - 1) % kMasses]);
      speed[m] = fmaf(0.01f, pull, speed[m]);
    }
#pragma unroll
    for (int m = 0; m < kMasses; ++m) place[m] = fmaf(0.01f, speed[m], place[m]);
  }
  float sum = 0;
#pragma unroll
  for (int m = 0; m < kMasses; ++m) sum = fmaf(speed[m], speed[m], sum);
  energy[i] = sum;
}
