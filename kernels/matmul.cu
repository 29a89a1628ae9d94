// C = A * B, for square row-major matrices whose side is a multiple of every tile.
//
// A block computes a tile of C from slices of A and B that it stages in shared memory, and each of its threads keeps
// TILE_Y by TILE_X sums in registers.

#ifndef BLOCK_X
#define BLOCK_X 16
#endif
#ifndef BLOCK_Y
#define BLOCK_Y 16
#endif
#ifndef TILE_X
#define TILE_X 1
#endif
#ifndef TILE_Y
#define TILE_Y 1
#endif
#ifndef DEPTH  // of a slice
#define DEPTH 16
#endif
#ifndef UNROLL
#define UNROLL 8
#endif
#ifndef PAD  // spreads a column of A's slice over the banks
#define PAD 0
#endif

constexpr int kRows = BLOCK_Y * TILE_Y;
constexpr int kColumns = BLOCK_X * TILE_X;
constexpr int kThreads = BLOCK_X * BLOCK_Y;
constexpr int kUnroll = UNROLL;

__global__ void matmul(float* __restrict__ c, const float* __restrict__ a, const float* __restrict__ b, int n) {
  __shared__ float a_slice[kRows][DEPTH + PAD];
  __shared__ float b_slice[DEPTH][kColumns];
  const int thread = threadIdx.y * BLOCK_X + threadIdx.x;
  const int top = blockIdx.y * kRows;
  const int left = blockIdx.x * kColumns;
  float sums[TILE_Y][TILE_X] = {};

  for (int start = 0; start < n; start += DEPTH) {
    for (int i = thread; i < kRows * DEPTH; i += kThreads)
      a_slice[i / DEPTH][i % DEPTH] = a[(top + i / DEPTH) * n + start + i % DEPTH];
    for (int i = thread; i < DEPTH * kColumns; i += kThreads)
      b_slice[i / kColumns][i % kColumns] = b[(start + i / kColumns) * n + left + i % kColumns];
    __syncthreads();
#pragma unroll kUnroll
    for (int k = 0; k < DEPTH; ++k) {
#pragma unroll
      for (int y = 0; y < TILE_Y; ++y) {
#pragma unroll
        for (int x = 0; x < TILE_X; ++x)
          sums[y][x] += a_slice[y * BLOCK_Y + threadIdx.y][k] * b_slice[k][x * BLOCK_X + threadIdx.x];
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int y = 0; y < TILE_Y; ++y) {
#pragma unroll
    for (int x = 0; x < TILE_X; ++x)
      c[(top + y * BLOCK_Y + threadIdx.y) * n + left + x * BLOCK_X + threadIdx.x] = sums[y][x];
  }
}
