namespace filter {
__constant__ float taps[4];
}
__constant__ float gain;
__device__ unsigned calls[1];
__device__ int next_chunk;

// Blocks take their work from a counter, so a launch does nothing unless the counter is back at
// zero.
__global__ void weigh(float* out, const float* in, int n) {
  __shared__ int chunk;
  if (threadIdx.x == 0) chunk = atomicAdd(&next_chunk, 1);
  __syncthreads();
  const int i = chunk * blockDim.x + threadIdx.x;
  if (i < n) out[i] = gain * filter::taps[i % 4] * in[i];
  if (i == 0) ++calls[0];
}
