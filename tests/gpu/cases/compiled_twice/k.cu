__global__ void k(float* y) {
  __shared__ float s[N];
  s[threadIdx.x] = y[0];
  __syncthreads();
  y[threadIdx.x] = s[(int)y[1]];
}
