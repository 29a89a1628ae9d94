// Kernels that are right at some blocks and wrong at others, in ways that the data of subtle.yaml
// mostly hides.

#include <cfloat>
#include <climits>

constexpr unsigned kAllLanes = 0xffffffff;

/// Inclusive sums along each row. The warps' totals are scanned over 16 places, so it needs at most
/// 512 threads.
__global__ void scan(int* out, const int* in, int columns) {
  __shared__ int totals[32];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;
  int carry = 0;
  for (int first = 0; first < columns; first += blockDim.x) {
    const int column = first + threadIdx.x;
    int sum = column < columns ? in[blockIdx.x * columns + column] : 0;
    for (int step = 1; step < 32; step *= 2) {
      const int before = __shfl_up_sync(kAllLanes, sum, step);
      if (lane >= step) sum += before;
    }
    if (lane == 31) totals[warp] = sum;
    __syncthreads();
    int total = lane < warps ? totals[lane] : 0;
    for (int step = 1; step < 16; step *= 2) {
      const int before = __shfl_up_sync(kAllLanes, total, step);
      if (lane >= step) total += before;
    }
    const int offset = __shfl_sync(kAllLanes, total, max(warp - 1, 0));
    if (column < columns)
      out[blockIdx.x * columns + column] = carry + sum + (warp > 0 ? offset : 0);
    carry += __shfl_sync(kAllLanes, total, warps - 1);
    __syncthreads();
  }
}

/// Each thread adds up one bin, so it needs at least 256 threads. A dark image never reaches the
/// upper bins.
__global__ void histogram(unsigned* bins, const unsigned char* pixels, int n) {
  __shared__ unsigned local[256];
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) local[bin] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&local[pixels[i]], 1);
  __syncthreads();
  if (threadIdx.x < 256) atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}

/// The place of the largest value, packed under that value. The halving needs a power of two.
__global__ void argmax(unsigned long long* best, const float* in, int n) {
  __shared__ unsigned long long keys[1024];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  keys[threadIdx.x] = i < n ? static_cast<unsigned long long>(__float_as_uint(in[i])) << 32 | i : 0;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) keys[threadIdx.x] = max(keys[threadIdx.x], keys[threadIdx.x + half]);
    __syncthreads();
  }
  if (threadIdx.x == 0) atomicMax(best, keys[0]);
}

/// The largest value within 40 places. Each thread loads one value of each halo, so it needs at
/// least 40 threads.
__global__ void dilate(float* out, const float* in, int n) {
  constexpr int kReach = 40;
  __shared__ float tile[1024 + 2 * kReach];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const auto load = [&](int place) { return in[min(max(place, 0), n - 1)]; };
  tile[kReach + threadIdx.x] = load(i);
  if (threadIdx.x < kReach) {
    tile[threadIdx.x] = load(i - kReach);
    tile[kReach + blockDim.x + threadIdx.x] = load(i + blockDim.x);
  }
  __syncthreads();
  float largest = -FLT_MAX;
  for (int k = 0; k <= 2 * kReach; ++k) largest = fmaxf(largest, tile[threadIdx.x + k]);
  if (i < n) out[i] = largest;
}

/// A five-point stencil whose lower halo is loaded from row blockDim.x, so it needs a square block.
__global__ void tiled_stencil(float* out, const float* in, int width, int height) {
  __shared__ float tile[34][34];
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = threadIdx.x + 1, row = threadIdx.y + 1;
  const auto load = [&](int at_x, int at_y) {
    return in[min(max(at_y, 0), height - 1) * width + min(max(at_x, 0), width - 1)];
  };
  tile[row][column] = load(x, y);
  if (threadIdx.x == 0) {
    tile[row][0] = load(x - 1, y);
    tile[row][blockDim.x + 1] = load(x + blockDim.x, y);
  }
  if (threadIdx.y == 0) {
    tile[0][column] = load(x, y - 1);
    tile[blockDim.y + 1][column] = load(x, y + blockDim.x);
  }
  __syncthreads();
  const float around =
      tile[row - 1][column] + tile[row + 1][column] + tile[row][column - 1] + tile[row][column + 1];
  if (x < width && y < height) out[y * width + x] = 0.5f * tile[row][column] + 0.125f * around;
}

/// A block for each segment and a thread for each value, so no segment may be longer than the
/// block.
__global__ void segmented_sum(float* sums, const float* values, const int* starts) {
  const int i = starts[blockIdx.x] + threadIdx.x;
  float sum = i < starts[blockIdx.x + 1] ? values[i] : 0;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(kAllLanes, sum, step);
  if (threadIdx.x % 32 == 0) atomicAdd(&sums[blockIdx.x], sum);
}

/// Threads past the end offer 0, which is wrong for negative data. The block must divide n.
__global__ void padded_maximum(int* largest, const int* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int value = i < n ? in[i] : 0;
  for (int step = 16; step > 0; step /= 2)
    value = max(value, __shfl_down_sync(kAllLanes, value, step));
  if (threadIdx.x % 32 == 0 && value > *largest) atomicMax(largest, value);
}

/// It loads before it tests the bound, so a block that does not divide n reads past the end.
__global__ void early_load(float* out, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float next = __shfl_xor_sync(kAllLanes, in[i], 1);
  if (i < n) out[i] = 2 * next;
}

/// Limits rare outliers in place. Its grid is rounded down, so the block must divide n.
__global__ void clip(float* values, float limit) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = fminf(fmaxf(values[i], -limit), limit);
}

/// Sorts rows of 256 by swapping neighbours. That takes 256 rounds, and it does one for each
/// thread.
__global__ void sort_rows(float* out, const float* in) {
  constexpr int kLength = 256;
  __shared__ float row[kLength];
  for (int i = threadIdx.x; i < kLength; i += blockDim.x) row[i] = in[blockIdx.x * kLength + i];
  __syncthreads();
  for (int round = 0; round < blockDim.x; ++round) {
    for (int i = 2 * threadIdx.x + round % 2; i + 1 < kLength; i += 2 * blockDim.x) {
      const float left = row[i], right = row[i + 1];
      row[i] = fminf(left, right);
      row[i + 1] = fmaxf(left, right);
    }
    __syncthreads();
  }
  for (int i = threadIdx.x; i < kLength; i += blockDim.x) out[blockIdx.x * kLength + i] = row[i];
}

__device__ int block_minima[512];
__device__ unsigned blocks_done;

/// The last block to finish combines the others' results, one for each thread. It needs as many
/// threads as blocks.
__global__ void two_pass_minimum(int* least, const int* in, int n) {
  __shared__ int own;
  __shared__ bool is_last;
  if (threadIdx.x == 0) own = INT_MAX;
  __syncthreads();
  int value = INT_MAX;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    value = min(value, in[i]);
  atomicMin(&own, value);
  __syncthreads();
  if (threadIdx.x == 0) {
    block_minima[blockIdx.x] = own;
    __threadfence();
    is_last = atomicInc(&blocks_done, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicMin(least, __ldcg(&block_minima[threadIdx.x]));
}

/// Counts values over a limit. It adds up eight warps, so it needs at most 256 threads.
__global__ void count_outliers(int* count, const float* in, int n, float limit) {
  __shared__ int counts[32];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int own = __popc(__ballot_sync(kAllLanes, i < n && in[i] > limit));
  if (threadIdx.x % 32 == 0) counts[threadIdx.x / 32] = own;
  __syncthreads();
  if (threadIdx.x > 0) return;
  int sum = 0;
  for (int warp = 0; warp < min(blockDim.x / 32, 8u); ++warp) sum += counts[warp];
  if (sum > 0) atomicAdd(count, sum);
}

/// A product of square matrices. A barrier is missing after each tile's use, so only one warp is
/// safe.
__global__ void tiled_product(float* c, const float* a, const float* b, int n) {
  __shared__ float tile[32][32];
  const int column = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int first = 0; first < n; first += 32) {
    for (int k = threadIdx.y; k < 32; k += blockDim.y)
      tile[k][threadIdx.x] = b[(first + k) * n + column];
    __syncthreads();
    for (int k = 0; k < 32; ++k) sum += a[row * n + first + k] * tile[k][threadIdx.x];
    __syncwarp();
  }
  c[row * n + column] = sum;
}

/// Each row's mean square. Whole warps are counted, so the block must be a multiple of 32. Padding
/// hides the loss.
__global__ void row_energy(float* out, const float* in, int columns) {
  __shared__ float partial[1024];
  float sum = 0;
  const int chunk = (columns + blockDim.x - 1) / blockDim.x;
  for (int i = threadIdx.x * chunk; i < min((threadIdx.x + 1) * chunk, columns); ++i)
    sum += in[blockIdx.x * columns + i] * in[blockIdx.x * columns + i];
  partial[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  for (int warp = 1; warp < blockDim.x / 32; ++warp) sum += partial[warp * 32 + threadIdx.x];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(kAllLanes, sum, step);
  if (threadIdx.x == 0) out[blockIdx.x] = sum / columns;
}
