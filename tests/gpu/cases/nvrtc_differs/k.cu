__global__ void product(float* c, float* a, float* b) {
  __shared__ float p[16][16], q[16][16];
  int col = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y, u = threadIdx.x,
      v = threadIdx.y;
  float acc = 0;
  for (int at = 0; at < 2048; at += 16) {
    __syncthreads();
    p[v][u] = a[row * 2048 + at + u];
    q[v][u] = b[(at + v) * 2048 + col];
    __syncthreads();
    for (int m = 0; m < 16; m++) acc += p[v][m] * q[m][u];
  }
  c[row * 2048 + col] = acc;
}
