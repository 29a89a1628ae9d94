// Kernels that are right at every block of sound.yaml, and that a careless audit would reject.

#include <cfloat>

constexpr unsigned kAllLanes = 0xffffffff;

template <class Combine>
__device__ float across_block(float value, float neutral, Combine combine) {
  __shared__ float of_warps[32];
  const auto across_warp = [&] {
    for (int step = 16; step > 0; step /= 2)
      value = combine(value, __shfl_xor_sync(kAllLanes, value, step));
  };
  across_warp();
  __syncthreads();
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  value = threadIdx.x % 32 < blockDim.x / 32 ? of_warps[threadIdx.x % 32] : neutral;
  across_warp();
  return value;
}

__device__ float block_sum(float value) {
  return across_block(value, 0, [](float a, float b) { return a + b; });
}

/// Its terms cancel, and they arrive in any order.
__global__ void dot(float* out, const float* a, const float* b, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float sum = block_sum(i < n ? a[i] * b[i] : 0);
  if (threadIdx.x == 0) atomicAdd(out, sum);
}

/// A large input overflows it.
__global__ void naive_softmax(float* out, const float* in, int columns) {
  const float* row = in + blockIdx.x * columns;
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += expf(row[i]);
  sum = block_sum(sum);
  for (int i = threadIdx.x; i < columns; i += blockDim.x)
    out[blockIdx.x * columns + i] = expf(row[i]) / sum;
}

/// Its variance is a difference of large numbers.
__global__ void normalise(float* out, const float* in, int columns) {
  const float* row = in + blockIdx.x * columns;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    sum += row[i];
    squares += row[i] * row[i];
  }
  const float mean = block_sum(sum) / columns;
  const float scale = rsqrtf(block_sum(squares) / columns - mean * mean + 1e-5f);
  for (int i = threadIdx.x; i < columns; i += blockDim.x)
    out[blockIdx.x * columns + i] = (row[i] - mean) * scale;
}

/// Its integers are offsets and indices.
__global__ void sparse_product(float* y, const int* starts, const int* columns, const float* values,
                               const float* x) {
  float sum = 0;
  for (int i = starts[blockIdx.x] + threadIdx.x; i < starts[blockIdx.x + 1]; i += blockDim.x)
    sum += values[i] * x[columns[i]];
  sum = block_sum(sum);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

/// It relies on sorted keys: each block first narrows the search to the range of its own queries.
__global__ void sorted_search(int* places, const float* keys, const float* queries, int n) {
  const auto lower_bound = [&](float query, int low, int high) {
    while (low < high) {
      const int middle = (low + high) / 2;
      if (keys[middle] < query) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  };
  const int first = blockIdx.x * blockDim.x, last = min(first + blockDim.x, n) - 1,
            i = first + threadIdx.x;
  if (i < n)
    places[i] = lower_bound(queries[i], lower_bound(queries[first], 0, n),
                            lower_bound(queries[last], 0, n));
}

/// It relies on a permutation: with a repeated index, the last writer would win.
__global__ void scatter(float* out, const float* in, const int* places, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[places[i]] = in[i];
}

/// Its floats become indices into shared memory.
__global__ void float_histogram(int* bins, const float* in, int n) {
  __shared__ int local[64];
  for (int bin = threadIdx.x; bin < 64; bin += blockDim.x) local[bin] = 0;
  __syncthreads();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&local[static_cast<int>(in[i] * 63)], 1);
  __syncthreads();
  for (int bin = threadIdx.x; bin < 64; bin += blockDim.x) atomicAdd(&bins[bin], local[bin]);
}

/// Its integers index shared memory whose size follows the block, so a larger one would land
/// somewhere else.
__global__ void warp_histograms(int* bins, const int* labels, int n) {
  extern __shared__ int of_warps[];
  for (int i = threadIdx.x; i < blockDim.x / 32 * 10; i += blockDim.x) of_warps[i] = 0;
  __syncthreads();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&of_warps[threadIdx.x / 32 * 10 + labels[i]], 1);
  __syncthreads();
  for (int k = threadIdx.x; k < blockDim.x / 32 * 10; k += blockDim.x)
    atomicAdd(&bins[k % 10], of_warps[k]);
}

/// The centre nearest to each point. Near ties are decided by rounding, which follows the block.
__global__ void nearest_centre(int* nearest, const float* points, const float* centres,
                               int dimensions) {
  float least = FLT_MAX;
  int best = 0;
  for (int centre = 0; centre < 4; ++centre) {
    float sum = 0;
    for (int i = threadIdx.x; i < dimensions; i += blockDim.x) {
      const float apart = points[blockIdx.x * dimensions + i] - centres[centre * dimensions + i];
      sum += apart * apart;
    }
    sum = block_sum(sum);
    if (sum < least) best = centre;
    least = fminf(least, sum);
  }
  if (threadIdx.x == 0) nearest[blockIdx.x] = best;
}

/// It takes as long as its input is large.
__global__ void count_steps(int* steps, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int count = 0;
  for (float value = in[i]; value > 0.01f && count < 5000000; value -= 0.01f) ++count;
  steps[i] = count;
}

/// Any place of a row's largest value is right, and which one it gives follows the block.
__global__ void row_argmax(int* places, const float* in, int columns) {
  float largest = -FLT_MAX;
  int place = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    if (in[blockIdx.x * columns + i] > largest) {
      largest = in[blockIdx.x * columns + i];
      place = i;
    }
  }
  const auto larger = [](float a, float b) { return fmaxf(a, b); };
  const float of_row = across_block(largest, -FLT_MAX, larger);
  const float chosen = across_block(largest == of_row ? threadIdx.x : -1.0f, -1, larger);
  if (threadIdx.x == chosen) places[blockIdx.x] = place;
}

/// Running sums that wander about zero, so each is a difference of larger numbers.
__global__ void running_sum(float* out, const float* in, int columns) {
  __shared__ float of_threads[1024];
  const int share = (columns + blockDim.x - 1) / blockDim.x, row = blockIdx.x * columns;
  const int first = min(threadIdx.x * share, columns), end = min(first + share, columns);
  float sum = 0;
  for (int i = first; i < end; ++i) sum += in[row + i];
  of_threads[threadIdx.x] = sum;
  __syncthreads();
  sum = 0;
  for (int k = 0; k < threadIdx.x; ++k) sum += of_threads[k];
  for (int i = first; i < end; ++i) out[row + i] = sum += in[row + i];
}

/// It overflows or vanishes unless its factors are near 1.
__global__ void row_product(float* out, const float* in, int columns) {
  float product = 1;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) product *= in[blockIdx.x * columns + i];
  product = across_block(product, 1, [](float a, float b) { return a * b; });
  if (threadIdx.x == 0) out[blockIdx.x] = product;
}

/// Its bytes index a table in shared memory that is shorter than their type allows.
__global__ void table_sum(float* out, const unsigned char* codes, const float* table, int n) {
  __shared__ float own[40];
  if (threadIdx.x < 40) own[threadIdx.x] = table[threadIdx.x];
  __syncthreads();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float sum = block_sum(i < n ? own[codes[i]] : 0);
  if (threadIdx.x == 0) atomicAdd(out, sum);
}

/// Its bytes index shared memory whose size follows the block, and its output has room to spare.
__global__ void spare_bins(int* bins, const unsigned char* labels, int n) {
  __shared__ int of_warps[32 * 10 + 256];
  for (int i = threadIdx.x; i < blockDim.x / 32 * 10; i += blockDim.x) of_warps[i] = 0;
  __syncthreads();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&of_warps[threadIdx.x / 32 * 10 + labels[i]], 1);
  __syncthreads();
  for (int k = threadIdx.x; k < blockDim.x / 32 * 10; k += blockDim.x)
    atomicAdd(&bins[k % 10], of_warps[k]);
}

/// A threshold on a sum, which rounding can tip.
__global__ void row_is_positive(int* out, const float* in, int columns) {
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += in[blockIdx.x * columns + i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) out[blockIdx.x] = sum > 0;
}

/// Masked places hold a huge negative number.
__global__ void masked_log_sum(float* out, const float* in, int columns) {
  const float* row = in + blockIdx.x * columns;
  float largest = -FLT_MAX, sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) largest = fmaxf(largest, row[i]);
  largest = across_block(largest, -FLT_MAX, [](float a, float b) { return fmaxf(a, b); });
  for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += expf(row[i] - largest);
  sum = block_sum(sum);
  if (threadIdx.x == 0) out[blockIdx.x] = largest + logf(sum);
}

/// It relies on sorted keys: the last of each run writes the run's end, and unsorted keys would
/// race.
__global__ void run_ends(int* ends, const int* keys, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && (i + 1 == n || keys[i] != keys[i + 1])) ends[keys[i]] = i + 1;
}

/// Among equal values, which place it gives depends on the block. Any of them is right.
__global__ void least_place(int* place, const float* in, int n) {
  float least = FLT_MAX;
  int own = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    if (in[i] <= least) least = in[i], own = i;
  }
  const float of_block = across_block(least, FLT_MAX, [](float a, float b) { return fminf(a, b); });
  const float first = across_block(least == of_block ? own : FLT_MAX, FLT_MAX,
                                   [](float a, float b) { return fminf(a, b); });
  if (threadIdx.x == 0) *place = first;
}

__device__ int has_moved;

/// Ordinary data always sets its flag.
__global__ void round_off(float* out, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = rintf(in[i]);
  if (__syncthreads_or(i < n && out[i] != in[i]) && threadIdx.x == 0) has_moved = 1;
}
