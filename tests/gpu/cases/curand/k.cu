#include <curand_kernel.h>
__global__ void k(float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  curandStatePhilox4_32_10_t s;
  curand_init(42, i, 0, &s);
  for (; i < n; i += gridDim.x * blockDim.x) out[i] = curand_uniform(&s);
}
