__global__ void k(int* kept, int* count, const float* in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && in[i] > 0.1f) kept[atomicAdd(count, 1)] = i;
}
