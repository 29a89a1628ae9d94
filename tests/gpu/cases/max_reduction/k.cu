// Largest value of a non-negative array. The halving loop needs a power-of-two block.
__global__ void k(float* out, const float* in, int n) {
  __shared__ float sh[1024];
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  sh[t] = i < n ? in[i] : 0.f;
  __syncthreads();
  for (int s = blockDim.x / 2; s > 0; s /= 2) {
    if (t < s) sh[t] = fmaxf(sh[t], sh[t + s]);
    __syncthreads();
  }
  if (t == 0) atomicMax((int*)out, __float_as_int(sh[0]));
}
