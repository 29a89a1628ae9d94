// A dependent chain, which more resident warps would speed up. The launch has only 256 threads for
// each SM.
__global__ void chase(float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float v = y[i];
  for (int k = 0; k < 20000; k++) v = v * 0.999f + 0.5f;
  y[i] = v;
}
