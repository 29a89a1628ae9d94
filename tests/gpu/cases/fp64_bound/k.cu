// Double-precision arithmetic with a little integer work between: meant to hold the FP64 unit just
// under 75%.
__global__ void mix(double* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double x = y[i], s = 0;
  for (int k = 0; k < 500; k++) s += exp(-x * k * 1e-3) * (x - k);
  y[i] = s;
}
