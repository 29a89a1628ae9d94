// A matrix-vector product with one thread for each row, so that the threads of a warp read addresses a row apart.
__global__ void row_dot(float* __restrict__ y, const float* __restrict__ matrix, const float* __restrict__ x, int rows,
                        int columns) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  const float* own = matrix + static_cast<size_t>(row) * columns;
  float sum = 0;
#pragma unroll 1
  for (int column = 0; column < columns; ++column) sum = fmaf(own[column], x[column], sum);
  y[row] = sum;
}
