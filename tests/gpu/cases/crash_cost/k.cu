// No bounds check: a block that does not divide n follows an index from past the end, and faults
// under every cap.
__global__ void gather(float* y, const float* x, const int* from) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v[48];
#pragma unroll
  for (int k = 0; k < 48; k++) v[k] = x[from[i] + 64 * k];
  float s = 0;
#pragma unroll
  for (int k = 0; k < 48; k++) s += v[k] * v[47 - k];
  y[i] = s;
}
