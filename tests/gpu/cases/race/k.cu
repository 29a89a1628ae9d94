// Written for one warp: with more, __syncwarp() does not order thread 0's store before the other
// warps' loads.
__global__ void k(float* out, const float* in, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ float scale;
  if (threadIdx.x == 0) scale = 1 + in[0];
  __syncwarp();
  if (i < n) out[i] = in[i] * *(volatile float*)&scale;
}
