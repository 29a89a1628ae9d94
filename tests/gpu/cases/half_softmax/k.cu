#include <cuda_fp16.h>
// Softmax of the first len[row] values of each row; the rest is 0. The halving loop needs a
// power-of-two block.
__global__ void k(__half* out, const float* in, const int* len, int cols) {
  __shared__ float sh[1024];
  int t = threadIdx.x, m = len[blockIdx.x];
  size_t row = (size_t)blockIdx.x * cols;
  float sum = 0;
  for (int c = t; c < m; c += blockDim.x) sum += __expf(in[row + c]);
  sh[t] = sum;
  __syncthreads();
  for (int s = blockDim.x / 2; s > 0; s /= 2) {
    if (t < s) sh[t] += sh[t + s];
    __syncthreads();
  }
  for (int c = t; c < cols; c += blockDim.x)
    out[row + c] = c < m ? __expf(in[row + c]) / sh[0] : 0.f;
}
